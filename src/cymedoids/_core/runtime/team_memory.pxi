# A team's memory: blocks on a list, so that an early return can never leak.

cdef enum:
    HEADER_SIZE = 64  # holds a Block and keeps what follows aligned to a cache line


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
