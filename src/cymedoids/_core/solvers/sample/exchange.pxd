from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.sample.lists cimport Lists
from cymedoids._core.source.base cimport Source

cdef enum:
    NO_SLOT = -1

cdef struct Move:
    intp slot
    intp candidate

cdef struct Effort:
    intp n_completed     # the most promising lists, that are first measured against all the points
    double least_saving  # of the loss, after which the lists are screened again

cdef double exchange_on_lists(
    Team* team, const Source* source, Lists lists, uint64_t[:, ::1] nearest, intp[::1] medoids,
    intp n_fixed, Effort effort, intp* n_swaps, Move* gamble,
) noexcept nogil
