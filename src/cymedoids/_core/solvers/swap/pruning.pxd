from cymedoids._core.distance cimport Panel
from cymedoids._core.runtime.ordering cimport Groups
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.solvers.swap.lists cimport Lists
from cymedoids._core.solvers.swap.solution cimport Solution
from cymedoids._core.source.base cimport FEATURES, Source

# The points that may have a member of some cluster within their radius.
cdef struct Vicinity:
    const Solution* solution
    Lists* lists
    Panel everybody
    double spread    # the distance from the medoid to the furthest member
    intp* points
    intp count

cdef Vicinity open_vicinity(Team* team, const Solution* solution, Lists* lists) noexcept nogil
cdef Picks points_near(Worker* worker, Vicinity* vicinity, intp slot, Picks members) noexcept nogil
cdef Groups clusters_of(Team* team, const Solution* solution, bint listed) noexcept nogil
cdef double share_after_pruning(Team* team, const Solution* solution, Lists* lists) noexcept nogil
cdef bint pruning_pays(Team* team, const Solution* solution, Lists* lists) noexcept nogil
cdef void load_with_pruning(Team* team, const Solution* solution, Lists* lists) noexcept nogil


cdef inline bint can_prune(const Source* source) noexcept nogil:
    return source.kind == FEATURES and source.triangle and source.same_points
