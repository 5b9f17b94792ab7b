"""What one call owns: its threads, its memory and its status.

Core functions return no errors. The first failure is recorded on the team, every later loop ends
early, and closing the team frees everything. So check `team.status` after allocating and before
using the result of a step.
"""

from cpython.pythread cimport WAIT_LOCK, PyThread_acquire_lock, PyThread_release_lock
from libc.math cimport INFINITY, NAN
from libc.stdio cimport snprintf
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from cymedoids._core.runtime.platform cimport (
    aligned_allocate,
    aligned_free,
    atomic_add,
    atomic_exchange,
    atomic_load,
    pause_cpu,
    seconds,
    thread_join,
    thread_start,
    yield_cpu,
)

include "team_memory.pxi"
include "team_threads.pxi"

cdef double POLL_SECONDS = 0.05


cdef void open_team(Team* team, int n_threads, Poll poll, void* poll_context) noexcept nogil:
    """Prepare a team. Its threads start only when there is work that pays for them."""
    cdef int number
    memset(team, 0, sizeof(Team))
    team.n_threads = max(1, min(n_threads, <int>MAX_THREADS))
    team.poll = poll
    team.poll_context = poll_context
    team.progress = Progress("start", 0, 0, NAN)
    team.next_poll = seconds() + POLL_SECONDS
    team.deadline = INFINITY
    team.caller = <Worker*>calloc(team.n_threads, sizeof(Worker))
    if team.caller == NULL:
        fail_for_memory(team, team.n_threads * sizeof(Worker))
        return
    for number in range(team.n_threads):
        team.caller[number].team = team
        team.caller[number].number = number


cdef int poll_host(void* host, const Progress* progress) noexcept nogil:
    return stopped(<Worker*>host)


cdef void open_inner_team(Team* team, Worker* host) noexcept nogil:
    """A one-thread team, so that a task can run a whole solver. It stops when its host does."""
    open_team(team, 1, poll_host, host)
    team.next_poll = 0
    team.deadline = host.team.deadline


cdef Team* outermost(Team* team) noexcept nogil:
    """The team of the whole call, for an inner team too."""
    while team.poll == poll_host:
        team = (<Worker*>team.poll_context).team
    return team


cdef void close_team(Team* team) noexcept nogil:
    """End the threads and free the memory. The status and the message stay readable."""
    cdef int number, buffer
    cdef char* message
    if team.poll == poll_host and team.status:
        message = fail((<Worker*>team.poll_context).team, <Status>team.status)
        if message != NULL:
            memcpy(message, team.message, MESSAGE_SIZE)
    if team.caller == NULL:
        return
    stop_threads(team)
    release_since(team, 0)
    for number in range(team.n_threads):
        for buffer in range(<int>N_BUFFERS):
            aligned_free(team.caller[number].buffers[buffer])
    free(team.caller)
    team.caller = NULL


cdef char* fail(Team* team, Status status) noexcept nogil:
    """Record a failure. Returns the message to fill in, or NULL if another failure came first."""
    cdef bint first
    lock(team)
    first = team.status == SUCCESS or (team.status == OUT_OF_TIME and status != OUT_OF_TIME)
    if first:
        atomic_exchange(&team.status, status)
    unlock(team)
    return team.message if first else NULL


cdef bint stopped(Worker* worker) noexcept nogil:
    """Whether to give up. Long loops call this often: it also serves Ctrl-C and the deadline."""
    cdef Team* team = worker.team
    cdef double now
    if worker.number == 0 and not atomic_load(&team.status):
        now = seconds()
        if now >= team.deadline:
            fail(team, OUT_OF_TIME)
        elif now >= team.next_poll and team.poll != NULL:
            if team.poll(team.poll_context, &team.progress):
                fail(team, CANCELLED)
            if team.poll != poll_host:
                team.next_poll = seconds() + POLL_SECONDS
    return atomic_load(&team.status) != SUCCESS


cdef void report(Team* team, const char* stage, intp done, intp total, double loss) noexcept nogil:
    """Note how far the work is. A new stage, a string constant, is passed on at once."""
    if not team.keep_progress:
        if team.poll_on_report and stage != team.progress.stage:
            team.next_poll = 0
        team.progress = Progress(stage, done, total, loss)
    stopped(team.caller)


cdef void set_time_limit(Team* team, double limit) noexcept nogil:
    """Stop with OUT_OF_TIME `limit` seconds from now, and forget an earlier time-out."""
    team.deadline = seconds() + limit
    if team.status == OUT_OF_TIME:
        atomic_exchange(&team.status, SUCCESS)
