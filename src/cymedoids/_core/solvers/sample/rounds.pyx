"""The rounds of the sample method: one definition for one machine and for Dask."""

from libc.math cimport INFINITY, NAN, isnan

from cymedoids._core.runtime.call cimport Call, cancel_with
from cymedoids._core.runtime.team cimport report, set_time_limit, stopped

LEAST_GAIN = 1.5e-3
LEAST_OUTER_GAIN = 2.5e-3
cdef double STEEPEST_FALL = 0.2  # that is expected from one round's gain to the next's
cdef double HIDDEN_SHARE = 0.02  # of a gain: a sample that was full of it may have missed that much


cdef bint gains_go_on(
    Passes passes, Proposal proposal, double gain, double last_gain
) noexcept nogil:
    """Whether another round is worth while, if gains keep falling as they just did."""
    if proposal.next_gain == INFINITY:
        return True
    if passes.is_cheap:
        return gain > passes.least_gain
    cdef double expected = gain * min(max(gain / last_gain, STEEPEST_FALL), 1.0)
    if not isnan(proposal.next_gain):
        expected = min(expected, max(proposal.next_gain, HIDDEN_SHARE * gain))
    return expected > passes.least_gain


cdef double run_rounds(
    Team* team, Passes passes, const Options* options, Clustering* result
) noexcept nogil:
    """Fill in the loss, the number of rounds and whether their gains ended.

    If time runs out, a proposal that no survey has confirmed is undone.
    """
    cdef double loss, gain, last_gain = LEAST_GAIN, later_gain = 0
    cdef bint has_ended, is_last
    cdef Proposal proposal
    report(team, "assign", 0, 0, NAN)
    result.loss = passes.survey(passes.job)
    result.converged = result.loss == 0 or options.n_fixed == options.n_clusters
    while not result.converged and result.n_iter != options.max_iter:
        report(team, "refine", result.n_iter, 0, result.loss)
        if team.status:
            break
        proposal = passes.propose(passes.job)
        loss, has_ended, is_last = proposal.loss, False, False
        if passes.conclude != NULL:
            has_ended = not gains_go_on(passes, proposal, 1 - loss / result.loss, last_gain)
            is_last = has_ended or result.n_iter + 1 == options.max_iter
        if not team.status:
            loss = passes.conclude(passes.job, loss) if is_last else passes.survey(passes.job)
        if passes.undo != NULL and (team.status or loss > result.loss):
            passes.undo(passes.job)
            loss = result.loss
        if not team.status:
            gain = 1 - loss / result.loss
            later_gain += gain if result.n_iter else 0
            result.converged = (
                has_ended or loss == 0 or not gains_go_on(passes, proposal, gain, last_gain)
            )
            result.n_iter, result.loss, last_gain = result.n_iter + 1, loss, gain
    result.converged &= not stopped(team.caller)
    return later_gain


cdef class PythonPasses:
    cdef object passes
    cdef Team* team

    cdef object call(self, str name, object failure):
        try:
            return getattr(self.passes, name)()
        except BaseException as error:
            cancel_with(self.team, error)
            return failure


cdef double survey_in_python(void* job) noexcept with gil:
    return (<PythonPasses>job).call("survey", NAN)


cdef Proposal propose_in_python(void* job) noexcept with gil:
    loss, next_gain = (<PythonPasses>job).call("propose", (NAN, NAN))
    return Proposal(loss, next_gain)


cdef void undo_in_python(void* job) noexcept with gil:
    (<PythonPasses>job).call("undo", None)


def rounds_of(Call call, passes, Options options):
    """`run_rounds` with the methods of a Python object. Returns some fields of the result."""
    cdef PythonPasses held = PythonPasses()
    cdef Passes table = Passes(
        <void*>held, survey_in_python, propose_in_python, NULL, undo_in_python, LEAST_OUTER_GAIN,
        is_cheap=False,
    )
    cdef Clustering result
    held.passes, held.team, result.n_iter = passes, &call.team, 0
    with call, nogil:
        set_time_limit(&call.team, options.time_limit)
        run_rounds(&call.team, table, &options, &result)
    return {"loss": result.loss, "n_iter": result.n_iter, "converged": result.converged}
