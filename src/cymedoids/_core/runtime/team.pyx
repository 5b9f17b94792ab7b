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

cdef double POLL_SECONDS = 0.05

cdef enum:
    HEADER_SIZE = 64  # holds a Block and keeps what follows aligned to a cache line

cdef extern from "pythread.h" nogil:
    PyThread_type_lock PyThread_allocate_lock()
    void PyThread_free_lock(PyThread_type_lock)
    int PyThread_acquire_lock_timed(PyThread_type_lock, long long microseconds, int interruptible)

# Threads are worth starting for one job of this size, or after this much work in smaller jobs.
cdef double START_NANOSECONDS = 400e3
cdef double PATIENCE_NANOSECONDS = 2e6
cdef double SHARE_NANOSECONDS = 10e3   # the smallest job worth sharing with running threads
# How long an idle thread spins before it sleeps. It never yields: on a busy machine that would
# give a whole time slice away, whereas a sleeper that is woken runs at once.
cdef double SPIN_SECONDS = 200e-6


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


# A team's memory: blocks on a list, so that an early return can never leak.

cdef inline void lock(Team* team) noexcept nogil:
    while atomic_exchange(&team.memory_lock, 1):
        yield_cpu()


cdef inline void unlock(Team* team) noexcept nogil:
    atomic_exchange(&team.memory_lock, 0)


cdef void fail_for_memory(Team* team, double size) noexcept nogil:
    cdef char* message = fail(team, NO_MEMORY)
    if message != NULL:
        snprintf(
            message, MESSAGE_SIZE,
            "could not allocate %.1f MB of working memory; "
            "use method='sample', fewer clusters or fewer rows",
            size / 1e6,
        )


cdef void* try_allocate(Team* team, intp count, intp item_size) noexcept nogil:
    """Like `allocate`, for memory that the caller can do without: NULL is no failure."""
    cdef Block* block = NULL
    if <double>count * item_size < <double>(<size_t>-1 >> 2):
        block = <Block*>aligned_allocate(HEADER_SIZE + count * item_size)
    if block == NULL:
        return NULL
    lock(team)
    team.n_blocks_made += 1
    block[0] = Block(team.newest_block, NULL, team.n_blocks_made)
    if block.older != NULL:
        block.older.newer = block
    team.newest_block = block
    unlock(team)
    return <char*>block + <int>HEADER_SIZE


cdef void* allocate(Team* team, intp count, intp item_size) noexcept nogil:
    """Memory that lives until it is released or the team closes. Tasks may call this too."""
    cdef void* memory = try_allocate(team, count, item_size)
    if memory == NULL:
        fail_for_memory(team, <double>count * item_size)
    return memory


cdef void* allocate_zeros(Team* team, intp count, intp item_size) noexcept nogil:
    cdef void* memory = allocate(team, count, item_size)
    if memory != NULL:
        memset(memory, 0, count * item_size)
    return memory


cdef void release(Team* team, const void* memory) noexcept nogil:
    if memory == NULL:
        return
    cdef Block* block = <Block*>(<char*>memory - <int>HEADER_SIZE)
    lock(team)
    if block.older != NULL:
        block.older.newer = block.newer
    if block.newer != NULL:
        block.newer.older = block.older
    else:
        team.newest_block = block.older
    unlock(team)
    aligned_free(block)


cdef int64_t memory_mark(Team* team) noexcept nogil:
    return team.n_blocks_made


cdef void release_since(Team* team, int64_t mark) noexcept nogil:
    """Release all that was allocated after `memory_mark` gave `mark`. Not for use in a task."""
    while team.newest_block != NULL and team.newest_block.serial > mark:
        release(team, <char*>team.newest_block + <int>HEADER_SIZE)


cdef void* scratch(Worker* worker, Buffer buffer, intp size) noexcept nogil:
    """One of the worker's buffers, grown to `size` bytes with its contents kept; or NULL."""
    cdef intp old_size = worker.buffer_sizes[<int>buffer]
    cdef void* grown
    if size > old_size or old_size == 0:
        size = max(size, 2 * old_size, 64)
        grown = aligned_allocate(size)
        if grown == NULL:
            fail_for_memory(worker.team, size)
            return NULL
        if old_size:
            memcpy(grown, worker.buffers[<int>buffer], old_size)
        aligned_free(worker.buffers[<int>buffer])
        worker.buffers[<int>buffer] = grown
        worker.buffer_sizes[<int>buffer] = size
    return worker.buffers[<int>buffer]


# A team's threads. They live for one call, so a fork between calls is safe, which it is not with
# OpenMP. Tasks are claimed, never handed out: a thread that is slow to wake delays nobody.

cdef bint do_one_task(Worker* worker) noexcept nogil:
    cdef Team* team = worker.team
    if atomic_load(&team.unclaimed) <= 0:
        return False
    cdef int64_t ticket = atomic_add(&team.unclaimed, -1)
    if ticket <= 0:
        return False
    # The job cannot be replaced before this task is finished, so it is safe to read only now.
    cdef intp n_tasks = team.n_tasks
    if not atomic_load(&team.status):
        team.task(team.job, n_tasks - ticket, worker)
    if atomic_add(&team.finished, 1) + 1 == n_tasks:
        wake(team.caller)
    return True


cdef void wake(Worker* worker) noexcept nogil:
    if atomic_exchange(&worker.asleep, 0):
        PyThread_release_lock(worker.wake)


cdef void sleep_until_woken(Worker* worker) noexcept nogil:
    """The calling thread waits for a job to end, and rises to poll. The others wait for work."""
    cdef Team* team = worker.team
    cdef bint needed
    atomic_exchange(&worker.asleep, 1)
    if worker.number == 0:
        needed = atomic_load(&team.finished) == team.n_tasks
    else:
        needed = atomic_load(&team.unclaimed) > 0 or atomic_load(&team.closing)
    if not needed and PyThread_acquire_lock_timed(worker.wake, -1 if worker.number else 5000, 0):
        return
    if not atomic_exchange(&worker.asleep, 0):  # somebody saw the flag: take their wake-up
        PyThread_acquire_lock(worker.wake, WAIT_LOCK)


cdef void* serve(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef double idle_since = seconds()
    while not atomic_load(&worker.team.closing):
        if do_one_task(worker):
            idle_since = seconds()
        elif seconds() - idle_since < SPIN_SECONDS:
            pause_cpu()
        else:
            sleep_until_woken(worker)
            idle_since = seconds()
    return NULL


cdef void wake_threads(Team* team) noexcept nogil:
    cdef int number
    for number in range(1, team.n_started + 1):
        wake(&team.caller[number])


cdef bint make_alarm(Worker* worker) noexcept nogil:
    if worker.wake == NULL:
        worker.wake = PyThread_allocate_lock()
        if worker.wake != NULL:
            PyThread_acquire_lock(worker.wake, WAIT_LOCK)
    return worker.wake != NULL


cdef void start_threads(Team* team, intp wanted) noexcept nogil:
    """A thread that the system refuses is no failure: the others do its share."""
    cdef Worker* worker
    while team.n_started + 1 < min(wanted, team.n_threads) and make_alarm(team.caller):
        worker = &team.caller[team.n_started + 1]
        if not (make_alarm(worker) and thread_start(&worker.thread, serve, worker)):
            return
        team.n_started += 1


cdef void stop_threads(Team* team) noexcept nogil:
    cdef int number
    atomic_exchange(&team.closing, 1)
    wake_threads(team)
    for number in range(1, team.n_started + 1):
        thread_join(team.caller[number].thread)
    for number in range(team.n_threads):
        if team.caller[number].wake != NULL:
            PyThread_free_lock(team.caller[number].wake)
    team.n_started = 0


cdef void run(Team* team, Task task, void* job, intp n_tasks, double nanoseconds) noexcept nogil:
    """Do `task(job, t, worker)` for each t below `n_tasks`, in any order and on any thread.

    `nanoseconds` is a rough cost of the whole job, which decides whether to share it. Tasks must
    not call `run` on the same team.
    """
    cdef intp t
    cdef bint shared = n_tasks > 1 and team.n_threads > 1 and nanoseconds >= SHARE_NANOSECONDS
    if shared:
        team.serial_cost += nanoseconds if nanoseconds < START_NANOSECONDS else PATIENCE_NANOSECONDS
    if not shared or team.serial or team.serial_cost < PATIENCE_NANOSECONDS:
        for t in range(n_tasks):
            if team.status:
                return
            task(job, t, team.caller)
        return

    team.task, team.job, team.n_tasks = task, job, n_tasks
    atomic_exchange(&team.finished, 0)
    atomic_exchange(&team.unclaimed, n_tasks)
    start_threads(team, n_tasks)
    wake_threads(team)
    while do_one_task(team.caller):
        stopped(team.caller)
    cdef double idle_since = seconds()
    while atomic_load(&team.finished) < n_tasks:
        if seconds() - idle_since < SPIN_SECONDS:
            pause_cpu()
        else:
            sleep_until_woken(team.caller)
            stopped(team.caller)
