# A team's threads. They live for one call, so a fork between calls is safe, which it is not with
# OpenMP. Tasks are claimed, never handed out: a thread that is slow to wake delays nobody.

cdef extern from "pythread.h" nogil:
    PyThread_type_lock PyThread_allocate_lock()
    void PyThread_free_lock(PyThread_type_lock)

cdef double START_NANOSECONDS = 400e3  # work done alone before threads are worth starting
cdef double SHARE_NANOSECONDS = 10e3   # the smallest job worth sharing with running threads
cdef double SPIN_SECONDS = 500e-6      # how long an idle thread stays awake


cdef bint do_one_task(Worker* worker) noexcept nogil:
    cdef Team* team = worker.team
    if atomic_load(&team.unclaimed) <= 0:
        return False
    cdef int64_t ticket = atomic_add(&team.unclaimed, -1)
    if ticket <= 0:
        return False
    # The job cannot be replaced before this task is finished, so it is safe to read only now.
    if not atomic_load(&team.status):
        team.task(team.job, team.n_tasks - ticket, worker)
    atomic_add(&team.finished, 1)
    return True


cdef void sleep_until_woken(Worker* worker) noexcept nogil:
    cdef Team* team = worker.team
    atomic_exchange(&worker.asleep, 1)
    if atomic_load(&team.unclaimed) > 0 or atomic_load(&team.closing):
        if atomic_exchange(&worker.asleep, 0):
            return  # nobody saw the flag, so no wake-up is on its way
    PyThread_acquire_lock(worker.wake, WAIT_LOCK)


cdef void* serve(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef double idle_since = seconds()
    while not atomic_load(&worker.team.closing):
        if do_one_task(worker):
            idle_since = seconds()
        elif seconds() - idle_since < SPIN_SECONDS:
            yield_cpu()
        else:
            sleep_until_woken(worker)
            idle_since = seconds()
    return NULL


cdef void wake_threads(Team* team) noexcept nogil:
    cdef int number
    for number in range(1, team.n_started + 1):
        if atomic_exchange(&team.caller[number].asleep, 0):
            PyThread_release_lock(team.caller[number].wake)


cdef void start_threads(Team* team, intp wanted) noexcept nogil:
    """A thread that the system refuses is no failure: the others do its share."""
    cdef Worker* worker
    while team.n_started + 1 < min(wanted, team.n_threads):
        worker = &team.caller[team.n_started + 1]
        worker.wake = PyThread_allocate_lock()
        if worker.wake == NULL:
            return
        PyThread_acquire_lock(worker.wake, WAIT_LOCK)
        if not thread_start(&worker.thread, serve, worker):
            PyThread_free_lock(worker.wake)
            return
        team.n_started += 1


cdef void stop_threads(Team* team) noexcept nogil:
    cdef int number
    atomic_exchange(&team.closing, 1)
    wake_threads(team)
    for number in range(1, team.n_started + 1):
        thread_join(team.caller[number].thread)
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
        team.serial_cost += nanoseconds
    if not shared or team.serial or team.serial_cost < START_NANOSECONDS:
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
    while atomic_load(&team.finished) < n_tasks:
        if not do_one_task(team.caller):
            yield_cpu()
        stopped(team.caller)
