"""A team as Python sees it: a context manager that turns its status into an exception."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport isnan

from cymedoids._core.runtime.team cimport (
    BAD_INPUT,
    CANCELLED,
    NO_MEMORY,
    Progress,
    close_team,
    fail,
    open_team,
    outermost,
)


cdef int poll_python(void* context, const Progress* progress) noexcept with gil:
    cdef Call call = <Call>context
    try:
        PyErr_CheckSignals()
        if call.progress is not None:
            call.progress(
                progress.stage.decode(),
                progress.done,
                progress.total or None,
                None if isnan(progress.loss) else progress.loss,
            )
    except BaseException as error:
        call.error = error
        return 1
    return 0


cdef void cancel_with(Team* team, object error) noexcept:
    """End the work of a `Call`'s team, and have the call raise `error`."""
    cdef Call call = <Call>outermost(team).poll_context
    if call.error is None:
        call.error = error
    fail(team, CANCELLED)
    fail(&call.team, CANCELLED)


cdef class Call:
    """Use as `with call, nogil: work(&call.team)`. Threads and memory end with the block."""

    def __init__(self, int n_threads, progress=None):
        self.team.n_threads = n_threads
        self.progress = progress

    def __enter__(self):
        open_team(&self.team, self.team.n_threads, poll_python, <void*>self)
        self.team.poll_on_report = self.progress is not None
        if self.team.status:
            self.__exit__(None, None, None)
        return self

    def __exit__(self, kind, value, traceback):
        with nogil:
            close_team(&self.team)
        error, self.error = self.error, None
        if kind is not None:
            return
        if error is not None:
            raise error
        if self.team.status == BAD_INPUT:
            raise ValueError(self.team.message.decode())
        if self.team.status == NO_MEMORY:
            raise MemoryError(self.team.message.decode())
        if self.team.status == CANCELLED:
            raise RuntimeError(self.team.message.decode() or "the call was cancelled")
