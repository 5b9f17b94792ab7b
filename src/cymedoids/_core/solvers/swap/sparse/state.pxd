from libc.stdint cimport int32_t

from cymedoids._core.distance cimport Panel
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.swap.sparse.known cimport Known
from cymedoids._core.solvers.swap.sparse.lists cimport Lists, Neighbour
from cymedoids._core.solvers.swap.standing cimport Standing
from cymedoids._core.source.base cimport Source

cdef struct State:
    Source* source
    intp k
    intp n_fixed
    intp* medoids        # by slot
    Panel panel          # of the medoids
    char* is_medoid      # by candidate
    Known* known         # by point. Their lists name it, unless they are its witnesses
    Standing* standings
    Lists lists
    double* removal      # by slot: how much the loss rises without this medoid
    double cheapest_removal
    double loss          # as of `recount`
    intp version         # rises whenever a standing may have changed
    intp* changed_at     # by slot: the version in which one of its points last changed
    int32_t* tied_slots
    double* offers       # by point; infinite between uses
    intp* unsure         # room to list the points twice
    double* new_radii    # by point
    char* is_witnessed   # by point: it may know medoids just beyond its radius
    intp* witnessed      # those points
    intp n_witnessed
    Neighbour* gathered  # room for `points_knowing`

cdef State open_state(
    Team* team, Source* source, intp* medoids, intp k, intp n_fixed
) noexcept nogil
cdef void learn_from_lists(Team* team, State* state) noexcept nogil
cdef void require_second(Team* team, State* state) noexcept nogil
cdef void recount(State* state) noexcept nogil
cdef double weigh_candidate(
    const State* state, intp candidate, double* removal, intp* slot
) noexcept nogil
cdef double true_profit(Team* team, State* state, intp slot, intp candidate) noexcept nogil
cdef void exchange(Team* team, State* state, intp slot, intp candidate) noexcept nogil
cdef double write_labels(Team* team, State* state, intp* labels) noexcept nogil
