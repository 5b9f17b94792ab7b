# What a point knows of its nearest medoids. Nothing here branches: the outcomes are too random.

from libc.math cimport INFINITY, nextafter
from libc.stdint cimport int32_t

cdef enum:
    N_KNOWN = 4
    UNKNOWN = -1

# Nearest first. The last place, and each other whose slot is UNKNOWN, holds the horizon: no medoid
# but the known ones is nearer. If only one is known, the horizon stands in for the second. That
# can only overrate an exchange, so none is missed.
cdef struct Known:
    double distances[<int>N_KNOWN + 1]
    int32_t slots[<int>N_KNOWN + 1]


cdef inline void forget_all(Known* known, double radius) noexcept nogil:
    """Before learning of every medoid up to the radius."""
    cdef double horizon = nextafter(radius, INFINITY)
    cdef int place
    for place in range(N_KNOWN + 1):
        known.distances[place], known.slots[place] = horizon, UNKNOWN


cdef inline bint learn(Known* known, int32_t slot, double distance) noexcept nogil:
    """Returns whether the medoid is among the first two."""
    cdef int place, rank = 0
    cdef double lower
    for place in range(N_KNOWN):
        rank += known.distances[place] <= distance
    for place in range(N_KNOWN, 0, -1):
        lower = distance if distance < known.distances[place] else known.distances[place]
        known.distances[place] = max(lower, known.distances[place - 1])
    known.distances[0] = distance if distance < known.distances[0] else known.distances[0]
    for place in range(N_KNOWN - 1, 0, -1):
        known.slots[place] = known.slots[place - (place > rank)]
    known.slots[rank] = slot
    known.slots[<int>N_KNOWN] = UNKNOWN
    return rank < 2


cdef inline bint forget(Known* known, int32_t slot) noexcept nogil:
    """Returns whether the medoid was among the first two."""
    cdef bint leading = (known.slots[0] == slot) | (known.slots[1] == slot)
    cdef int place, gone = 0
    for place in range(N_KNOWN):
        gone |= known.slots[place] == slot
        known.distances[place] = known.distances[place + gone]
        known.slots[place] = known.slots[place + gone]
    return leading


cdef inline void forget_beyond(Known* known, double radius) noexcept nogil:
    """A list will not tell the point of a medoid that comes or goes beyond its radius."""
    cdef double horizon = nextafter(radius, INFINITY)
    cdef int place
    for place in range(N_KNOWN + 1):
        known.slots[place] |= -(known.distances[place] > radius)
        known.distances[place] = min(known.distances[place], horizon)
