from libc.stdint cimport int64_t, uint32_t, uint64_t

ctypedef Py_ssize_t intp

ctypedef fused real:
    float
    double

cdef extern from "platform.h" nogil:
    int64_t atomic_load "cm_load"(int64_t* cell)
    int64_t atomic_exchange "cm_exchange"(int64_t* cell, int64_t value)
    int64_t atomic_add "cm_fetch_add"(int64_t* cell, int64_t value)  # returns the old value
    void prefetch "cm_prefetch"(const void* address)            # into the second-level cache
    void prefetch_near "cm_prefetch_near"(const void* address)  # into the first
    int lowest_bit "cm_lowest_bit"(uint64_t mask)               # of a mask that is not zero
    void yield_cpu "cm_yield"()
    void pause_cpu "cm_pause"()
    void* aligned_allocate "cm_allocate"(size_t size)
    void aligned_free "cm_free"(void* block)
    double seconds "cm_seconds"()
    void cpuid "cm_cpuid"(int leaf, int subleaf, uint32_t* registers)
    uint32_t xgetbv "cm_xgetbv"()

    ctypedef struct Thread "cm_thread":
        pass
    bint thread_start "cm_thread_start"(Thread*, void* (*)(void*) noexcept nogil, void*)
    void thread_join "cm_thread_join"(Thread thread)


cdef inline intp ceil_div(intp a, intp b) noexcept nogil:
    return (a + b - 1) // b


cdef inline intp round_up(intp a, intp multiple) noexcept nogil:
    return ceil_div(a, multiple) * multiple
