"""The rounds of the sample method: one definition for one machine and for Dask."""

from libc.math cimport NAN

from cymedoids._core.runtime.call cimport Call, cancel_with
from cymedoids._core.runtime.team cimport report, set_time_limit, stopped

LEAST_GAIN = 1.5e-3
cdef double LEAST_CHEAP_GAIN = 1e-3
cdef double STEEPEST_FALL = 0.2  # that is expected from one round's gain to the next's


cdef bint gains_go_on(Passes passes, double gain, double last_gain) noexcept nogil:
    """Whether another round is worth while, if gains keep falling as they just did."""
    if passes.is_cheap:
        return gain > LEAST_CHEAP_GAIN
    return gain * min(max(gain / last_gain, STEEPEST_FALL), 1.0) > LEAST_GAIN


cdef void run_rounds(
    Team* team, Passes passes, const Options* options, Clustering* result
) noexcept nogil:
    """Fill in the loss, the number of rounds and whether their gains ended.

    If time runs out, a proposal that no survey has confirmed is undone.
    """
    cdef bint is_bound = passes.undo == NULL, is_last
    cdef double loss, gain, last_gain = LEAST_GAIN
    report(team, "assign", 0, 0, NAN)
    result.loss = passes.survey(passes.job)
    result.converged = result.loss == 0 or options.n_fixed == options.n_clusters
    while not result.converged and result.n_iter != options.max_iter:
        report(team, "refine", result.n_iter, 0, result.loss)
        if team.status:
            break
        loss = passes.propose(passes.job)
        is_last = (
            result.n_iter + 1 == options.max_iter
            or not gains_go_on(passes, 1 - loss / result.loss, last_gain)
        )
        if not (team.status or (is_bound and is_last)):
            loss = passes.survey(passes.job)
        if not is_bound and (team.status or loss > result.loss):
            passes.undo(passes.job)
            loss = result.loss
        if not team.status:
            gain = 1 - loss / result.loss
            result.converged = loss == 0 or not gains_go_on(passes, gain, last_gain)
            result.n_iter, result.loss, last_gain = result.n_iter + 1, loss, gain
    result.converged &= not stopped(team.caller)


cdef class PythonPasses:
    cdef object passes
    cdef Team* team

    cdef double call(self, str name) noexcept:
        try:
            return getattr(self.passes, name)() or 0.0
        except BaseException as error:
            cancel_with(self.team, error)
            return NAN


cdef double survey_in_python(void* job) noexcept with gil:
    return (<PythonPasses>job).call("survey")


cdef double propose_in_python(void* job) noexcept with gil:
    return (<PythonPasses>job).call("propose")


cdef void undo_in_python(void* job) noexcept with gil:
    (<PythonPasses>job).call("undo")


def rounds_of(Call call, passes, Options options):
    """`run_rounds` with the methods of a Python object. Returns some fields of the result."""
    cdef PythonPasses held = PythonPasses()
    cdef Passes table = Passes(
        <void*>held, survey_in_python, propose_in_python, undo_in_python, is_cheap=False
    )
    cdef Clustering result
    held.passes, held.team, result.n_iter = passes, &call.team, 0
    with call, nogil:
        set_time_limit(&call.team, options.time_limit)
        run_rounds(&call.team, table, &options, &result)
    return {"loss": result.loss, "n_iter": result.n_iter, "converged": result.converged}
