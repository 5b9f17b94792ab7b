"""The rules for shapes, weights and indices, for Python and for C. The core assumes that they hold.

Each check records a failure on the team, and returns whether the call may go on.
"""

import numpy as np

from libc.stdint cimport INT32_MAX

from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport sort_indices
from cymedoids._core.runtime.team cimport BAD_INPUT, MESSAGE_SIZE, fail
from cymedoids._core.runtime.views cimport copy, new_flags, new_indices

cdef extern from "<stdarg.h>" nogil:
    ctypedef struct va_list:
        pass
    void va_start(va_list arguments, const char* last)
    void va_end(va_list arguments)

cdef extern from "<stdio.h>" nogil:
    int vsnprintf(char* out, size_t size, const char* form, va_list arguments)

cdef intp MAX_ROWS = INT32_MAX  # the neighbour lists number rows in 32 bits
cdef double MAX_WEIGHT = 1e18


cdef bint require(Team* team, bint holds, const char* message, ...) noexcept nogil:
    """The message is a format, as for printf."""
    cdef char* out = NULL if holds else fail(team, BAD_INPUT)
    cdef va_list arguments
    if out != NULL:
        va_start(arguments, message)
        vsnprintf(out, MESSAGE_SIZE, message, arguments)
        va_end(arguments)
    return not team.status


cdef bint check_shape(Team* team, const char* name, intp n_rows, intp n_columns) noexcept nogil:
    require(team, n_rows > 0, "%s has no rows: its shape is (%zd, %zd)", name, n_rows, n_columns)
    require(
        team, n_columns > 0, "%s has no columns: its shape is (%zd, %zd)", name, n_rows, n_columns
    )
    return require(
        team, max(n_rows, n_columns) <= MAX_ROWS,
        "%s has shape (%zd, %zd), but the limit is 2,147,483,647 on each side",
        name, n_rows, n_columns,
    )


cdef bint check_weights(Team* team, const char* name, const double[::1] weights) noexcept nogil:
    cdef bint any_positive = False
    cdef intp row
    for row in range(weights.shape[0]):
        if not 0 <= weights[row] <= MAX_WEIGHT:
            return require(
                team, False, "%s[%zd] is %g, but weights must be between 0 and 1e18",
                name, row, weights[row],
            )
        any_positive |= weights[row] > 0
    return require(team, any_positive, "%s is all zero; at least one weight must be positive", name)


cdef bint check_indices(
    Team* team, const char* name, const intp[::1] indices, intp bound, bint distinct
) noexcept nogil:
    cdef intp[::1] ordered
    cdef intp p
    for p in range(indices.shape[0]):
        if not 0 <= indices[p] < bound:
            return require(
                team, False, "%s[%zd] is %zd, which is outside 0 to %zd",
                name, p, indices[p], bound - 1,
            )
    if not distinct:
        return not team.status
    ordered = new_indices(team, indices.shape[0])
    if team.status:
        return False
    copy(ordered, indices)
    sort_indices(ordered)
    for p in range(1, ordered.shape[0]):
        if ordered[p] == ordered[p - 1]:
            return require(team, False, "%s has the index %zd more than once", name, ordered[p])
    return True


cdef intp gather_medoids(
    Team* team, const intp[::1] fixed, const intp[::1] initial, intp n_candidates,
    intp[::1] medoids,
) noexcept nogil:
    """Write the fixed medoids, then the other initial ones, and return how many there are."""
    cdef intp k = medoids.shape[0], count = fixed.shape[0], p
    if count + initial.shape[0] == 0 or not (
        check_indices(team, "fixed", fixed, n_candidates, True)
        and check_indices(team, "init", initial, n_candidates, True)
        and require(team, count <= k, "fixed has %zd indices, but n_clusters is only %zd", count, k)
    ):
        return 0
    cdef flag[::1] is_fixed = new_flags(team, n_candidates)
    # Not yet into `medoids`, which a C caller may also pass as `initial`.
    cdef intp[::1] gathered = new_indices(team, count + initial.shape[0])
    if team.status:
        return 0
    for p in range(count):
        gathered[p], is_fixed[fixed[p]] = fixed[p], True
    for p in range(initial.shape[0]):
        gathered[count] = initial[p]
        count += not is_fixed[initial[p]]
    if not require(
        team, count <= k, "%s %zd indices, but n_clusters is %zd",
        <const char*>"init and fixed together have" if fixed.shape[0] else <const char*>"init has",
        count, k,
    ):
        return 0
    copy(medoids, gathered[:count])
    return count


cdef bint admit_medoids(
    Team* team, flag[::1] eligible, const intp[::1] given, intp n_fixed, intp k
) noexcept nogil:
    """Add the fixed medoids to the candidates that a caller has marked, which must then suffice."""
    cdef intp p, count = 0
    for p in range(given.shape[0]):
        eligible[given[p]] |= p < n_fixed
        require(
            team, eligible[given[p]], "the given medoid %zd is not among the candidates", given[p]
        )
    for p in range(eligible.shape[0]):
        count += eligible[p] != 0
    return require(
        team, count >= k, "n_clusters is %zd, but candidates %s only %zd",
        k, <const char*>"and fixed together name" if n_fixed else <const char*>"names", count,
    )


def shape(str name, intp n_rows, intp n_columns):
    cdef Call call = Call(1)
    with call:
        check_shape(&call.team, name.encode(), n_rows, n_columns)


def weights(const double[::1] values):
    cdef Call call = Call(1)
    with call:
        check_weights(&call.team, "sample_weight", values)


def indices(str name, const intp[::1] values, intp bound):
    cdef Call call = Call(1)
    with call:
        check_indices(&call.team, name.encode(), values, bound, True)


def given_medoids(const intp[::1] fixed, const intp[::1] initial, intp n_candidates, intp k):
    cdef Call call = Call(1)
    medoids = np.empty(k, np.intp)
    with call:
        return medoids[: gather_medoids(&call.team, fixed, initial, n_candidates, medoids)].tolist()


def candidates(flag[::1] eligible, const intp[::1] given, intp n_fixed, intp k):
    cdef Call call = Call(1)
    with call:
        admit_medoids(&call.team, eligible, given, n_fixed, k)
