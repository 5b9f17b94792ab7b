from libc.stdint cimport int32_t

from cymedoids._core.distance cimport Panel
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport flag
from cymedoids._core.solvers.swap.known cimport Known
from cymedoids._core.solvers.swap.lists cimport Lists, Neighbour, is_outgrown
from cymedoids._core.solvers.swap.solution cimport Solution
from cymedoids._core.source.base cimport Source

cdef enum:
    FEWEST_MEDOIDS = 4  # that a state can have

cdef struct SwapState:
    Team* team
    Solution solution        # its loss is as of `recount`
    double loss              # kept up to date by each exchange, with some rounding
    Lists lists
    Panel medoid_panel
    Known* known             # by point
    intp* tied_points        # those that know medoids beyond their radius
    intp n_tied
    flag* is_tied            # by point
    double* removal_losses   # by slot: how much the loss rises without this medoid
    double cheapest_removal
    intp version             # rises whenever a point's two nearest medoids may have changed
    intp* changed_at         # by slot: the version in which one of its points last changed
    intp n_swaps
    double n_measured        # distances

    # Room to work in.
    double* spare_removal    # a copy of the removal losses
    int32_t* best_slots
    double* offers           # by point; infinite between uses
    intp* unsure
    double* new_radii
    intp* touched
    Neighbour* gathered

cdef SwapState open_state(Team* team, Source* mirror, Solution solution) noexcept nogil
cdef void load_state(SwapState* state, bint prune) noexcept nogil
cdef void require_known(SwapState* state, int place) noexcept nogil
cdef void recount(SwapState* state) noexcept nogil
cdef double weigh(
    const SwapState* state, intp candidate, double[::1] removal, intp* slot
) noexcept nogil
cdef void try_candidate(SwapState* state, intp candidate) noexcept nogil
cdef void exchange(SwapState* state, intp slot, intp candidate, double least) noexcept nogil


cdef inline bint is_usable(const SwapState* state) noexcept nogil:
    """Once it is not, only its medoids hold. Open another on those."""
    return not state.team.status and not is_outgrown(&state.lists)
