# SplitMix64 (Steele, Lea and Flood 2014): the same numbers on every platform, and no GIL.

from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp


cdef inline uint64_t random_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = state[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline double random_fraction(uint64_t* state) noexcept nogil:
    return (random_bits(state) >> 11) / 9007199254740992.0


cdef inline intp random_below(uint64_t* state, intp bound) noexcept nogil:
    return <intp>(random_bits(state) % <uint64_t>bound)
