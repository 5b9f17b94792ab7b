/* What Cython cannot say: atomics, native threads, the clock, cpuid, huge pages and bit scans. */
#ifndef CYMEDOIDS_PLATFORM_H
#define CYMEDOIDS_PLATFORM_H

#include <stdint.h>
#include <stdlib.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define NOMINMAX
#define NOGDI
#include <intrin.h>
#include <process.h>
#include <windows.h>
/* It defines these words as nothing, which would erase the fields that are named so. */
#undef near
#undef far

/* An interlocked read would take the cache line from the threads that are at work. */
#if defined(__GNUC__) || defined(__clang__)
#define cm_load(p) __atomic_load_n(p, __ATOMIC_SEQ_CST)
#else
#define cm_load(p) ReadAcquire64((volatile LONG64 *)(p))
#endif
#define cm_exchange(p, v) InterlockedExchange64((volatile LONG64 *)(p), v)
#define cm_fetch_add(p, v) InterlockedExchangeAdd64((volatile LONG64 *)(p), v)
#define cm_prefetch(p) PreFetchCacheLine(PF_TEMPORAL_LEVEL_1, p)
#define cm_prefetch_near(p) cm_prefetch(p)
#define cm_yield() SwitchToThread()
#define cm_pause() YieldProcessor()
#define cm_allocate(bytes) _aligned_malloc(bytes, 64)
#define cm_free(p) _aligned_free(p)

static inline int cm_lowest_bit(uint64_t mask) {
    unsigned long bit;
    _BitScanForward64(&bit, mask);
    return (int)bit;
}

typedef HANDLE cm_thread;
static inline int cm_thread_start(cm_thread *thread, void *(*body)(void *), void *argument) {
    *thread = (HANDLE)_beginthreadex(NULL, 0, (_beginthreadex_proc_type)body, argument, 0, NULL);
    return *thread != 0;
}
static inline void cm_thread_join(cm_thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}
static inline double cm_seconds(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

#else
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>

#define cm_load(p) __atomic_load_n(p, __ATOMIC_SEQ_CST)
#define cm_exchange(p, v) __atomic_exchange_n(p, v, __ATOMIC_SEQ_CST)
#define cm_fetch_add(p, v) __atomic_fetch_add(p, v, __ATOMIC_SEQ_CST)
/* Without the empty asm, GCC drops a function that does nothing but prefetch. */
#define cm_prefetch(p) do { __builtin_prefetch(p, 0, 2); __asm__ volatile(""); } while (0)
#define cm_prefetch_near(p) __builtin_prefetch(p, 0, 3)
#define cm_lowest_bit(mask) __builtin_ctzll(mask)
#define cm_yield() sched_yield()
#if defined(__x86_64__)
#define cm_pause() __builtin_ia32_pause()
#elif defined(__aarch64__) /* most cores take `yield` as no instruction at all */
#define cm_pause() __asm__ volatile("isb")
#else
#define cm_pause() ((void)0)
#endif
#define cm_free(p) free(p)

static inline void *cm_allocate(size_t bytes) {
    const size_t huge_page = (size_t)2 << 20;
    void *block;
    /* Faulting in small pages would cost more than the work that is done on them. */
    if (bytes >= huge_page / 2) bytes = (bytes + huge_page - 1) / huge_page * huge_page;
    if (posix_memalign(&block, bytes >= huge_page ? huge_page : 64, bytes) != 0) return NULL;
#ifdef MADV_HUGEPAGE
    if (bytes >= huge_page) madvise(block, bytes, MADV_HUGEPAGE);
#endif
    return block;
}

typedef pthread_t cm_thread;
static inline int cm_thread_start(cm_thread *thread, void *(*body)(void *), void *argument) {
    /* musl's default is 128 KB and macOS's 512, and callers' distance functions run here too. */
    const size_t least_stack = (size_t)2 << 20;
    size_t stack = 0;
    pthread_attr_t attributes;
    int started;
    if (pthread_attr_init(&attributes) != 0) return 0;
    pthread_attr_getstacksize(&attributes, &stack);
    if (stack < least_stack) pthread_attr_setstacksize(&attributes, least_stack);
    started = pthread_create(thread, &attributes, body, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}
static inline void cm_thread_join(cm_thread thread) { pthread_join(thread, NULL); }
static inline double cm_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
#endif

/* cm_cpuid fills eax, ebx, ecx, edx; it leaves zeros on other processors. */
#if defined(__x86_64__) /* also MinGW and clang-cl, where <cpuid.h> clashes with <intrin.h> */
static inline void cm_cpuid(int leaf, int subleaf, uint32_t *out) {
    __asm__ volatile("cpuid"
                     : "=a"(out[0]), "=b"(out[1]), "=c"(out[2]), "=d"(out[3])
                     : "a"(leaf), "c"(subleaf));
}
static inline uint32_t cm_xgetbv(void) {
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#elif defined(_M_X64)
#define cm_cpuid(leaf, subleaf, out) __cpuidex((int *)(out), leaf, subleaf)
#define cm_xgetbv() ((uint32_t)_xgetbv(0))
#else
#define cm_cpuid(leaf, subleaf, out) ((out)[0] = (out)[1] = (out)[2] = (out)[3] = 0)
#define cm_xgetbv() 0u
#endif

#endif
