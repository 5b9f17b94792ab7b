from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Method, Options, Start
from cymedoids._core.source.base cimport Source

# One run: completes the first `n_given` of `result.medoids` by `start`, and improves them. They
# must be valid at all times, since the time limit can end it anywhere.
ctypedef void (*Run)(
    Team* team, Source* source, const Options* options, Start start, intp n_given, uint64_t* seed,
    Clustering* result,
) noexcept nogil
ctypedef void (*Improve)(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil

cdef struct Solver:
    const char* name
    Run run               # or NULL, for `choose_start` and then `improve`
    Improve improve
    Improve prove         # carries on from the best run, or NULL
    Start first_start     # what init="auto" means
    Start later_start
    bint reads_all_pairs  # so the matrix of a costly metric is worth storing
    bint restarts_if_small
    bint keeps_numbers    # a run moves each medoid inside its own cluster

cdef const Solver* solver_for(Method method) noexcept nogil
cdef Method choose_method(const Source* source, const Options* options) noexcept nogil
cdef Start start_of_run(const Options* options, intp run) noexcept nogil
cdef intp count_runs(const Source* source, const Options* options, bint named) noexcept nogil
