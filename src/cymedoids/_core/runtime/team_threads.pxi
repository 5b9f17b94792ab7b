# A team's threads. They live for one call, so a fork between calls is safe, which it is not with
# OpenMP. Tasks are claimed, never handed out: a thread that is slow to wake delays nobody.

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
