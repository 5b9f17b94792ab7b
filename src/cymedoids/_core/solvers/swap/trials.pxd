from cymedoids._core.runtime.ordering cimport Groups
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.views cimport flag
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.solvers.swap.state cimport SwapState

cdef struct Trials:
    SwapState* state
    Groups anchored    # by point: the candidates that belong to whichever cluster it does
    intp* kept         # by slot: the medoids that `undo` returns to
    double kept_loss
    intp kept_version
    double work        # in list items read

    # Room to work in.
    intp* weighed_at   # by slot: the version in which `descend` last saw its members
    intp* members
    flag* is_kept      # by candidate; false between uses

cdef Trials open_trials(SwapState* state) noexcept nogil
cdef Picks members_of_slot(Trials* trials, intp slot) noexcept nogil
cdef void move(Trials* trials, intp slot, intp candidate) noexcept nogil
cdef void descend(Trials* trials, bint in_place) noexcept nogil
cdef void keep(Trials* trials) noexcept nogil
cdef void undo(Trials* trials) noexcept nogil
