from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int64_t

from cymedoids._core.runtime.platform cimport Thread, intp

cdef enum Status:
    SUCCESS = 0
    BAD_INPUT
    NO_MEMORY
    CANCELLED
    OUT_OF_TIME  # `solve` clears this one and returns the best so far

cdef enum:
    MESSAGE_SIZE = 320
    MAX_THREADS = 256

# A worker's reusable buffers. The source owns the first three; tasks are free to use the others.
cdef enum Buffer:
    TILE_BUFFER
    ROW_BUFFER
    PANEL_BUFFER
    TASK_BUFFER
    SECOND_TASK_BUFFER
    N_BUFFERS

cdef struct Progress:
    const char* stage
    intp done
    intp total   # 0 if unknown
    double loss  # NaN if unknown

# Called on the calling thread about every 50 ms; a nonzero answer cancels the call.
ctypedef int (*Poll)(void* context, const Progress* progress) noexcept nogil
ctypedef void (*Task)(void* job, intp task, Worker* worker) noexcept nogil

cdef struct Block:
    Block* older
    Block* newer
    int64_t serial

cdef struct Worker:
    Team* team
    int number  # 0 is the calling thread
    void* buffers[<int>N_BUFFERS]
    intp buffer_sizes[<int>N_BUFFERS]
    Thread thread
    PyThread_type_lock wake
    int64_t asleep

cdef struct Team:
    int n_threads
    Worker* caller  # the calling thread's worker, followed by the other threads'
    int64_t status
    char message[<int>MESSAGE_SIZE]

    Poll poll
    void* poll_context
    bint poll_on_report  # somebody watches the progress
    bint keep_progress   # a solver is running another, whose reports would only confuse
    Progress progress
    double next_poll
    double deadline

    Block* newest_block
    int64_t n_blocks_made
    int64_t memory_lock

    bint serial  # all tasks run on the calling thread
    int n_started
    double serial_cost
    Task task
    void* job
    intp n_tasks
    int64_t unclaimed
    int64_t finished
    int64_t closing

cdef void open_team(Team* team, int n_threads, Poll poll, void* poll_context) noexcept nogil
cdef void open_inner_team(Team* team, Worker* host) noexcept nogil
cdef Team* outermost(Team* team) noexcept nogil
cdef void close_team(Team* team) noexcept nogil

cdef char* fail(Team* team, Status status) noexcept nogil
cdef bint stopped(Worker* worker) noexcept nogil
cdef void report(Team* team, const char* stage, intp done, intp total, double loss) noexcept nogil
cdef void set_time_limit(Team* team, double limit) noexcept nogil

cdef void run(Team* team, Task task, void* job, intp n_tasks, double nanoseconds) noexcept nogil

cdef void* try_allocate(Team* team, intp count, intp item_size) noexcept nogil
cdef void* allocate(Team* team, intp count, intp item_size) noexcept nogil
cdef void* allocate_zeros(Team* team, intp count, intp item_size) noexcept nogil
cdef void release(Team* team, const void* memory) noexcept nogil
cdef int64_t memory_mark(Team* team) noexcept nogil
cdef void release_since(Team* team, int64_t mark) noexcept nogil
cdef void* scratch(Worker* worker, Buffer buffer, intp size) noexcept nogil
