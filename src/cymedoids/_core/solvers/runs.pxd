from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef bint run_once(
    Team* team, Source* source, const Options* options, intp run, uint64_t* seed,
    Clustering* result,
) noexcept nogil
cdef Clustering open_trial(
    Team* team, const Source* source, intp k, const Clustering* like
) noexcept nogil
cdef void take_result(Clustering* result, Clustering trial, intp k, intp n) noexcept nogil
cdef bint take_best_run(
    Team* team, Source* source, const Options* options, bint named, Clustering* result
) noexcept nogil
