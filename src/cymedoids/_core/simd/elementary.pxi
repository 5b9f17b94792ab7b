# Functions of one lane that, unlike the C library's, are inlined and vectorize.

cdef extern from "<math.h>" nogil:
    float sqrtf(float)
    float fabsf(float)


cdef union Word:
    double value
    uint64_t bits


cdef inline real root(real x) noexcept nogil:
    if real is float:
        return sqrtf(x)
    else:
        return sqrt(x)


cdef inline real magnitude(real x) noexcept nogil:
    if real is float:
        return fabsf(x)
    else:
        return fabs(x)


cdef inline real smaller(real x, real y) noexcept nogil:
    return x if x < y else y


cdef inline real larger(real x, real y) noexcept nogil:
    return x if x > y else y


cdef inline uint64_t bits_of(double value) noexcept nogil:
    cdef Word word
    word.value = value
    return word.bits


cdef inline uint32_t single_bits_of(float value) noexcept nogil:
    cdef SingleWord word
    word.value = value
    return word.bits


cdef inline double from_bits(uint64_t bits) noexcept nogil:
    cdef Word word
    word.bits = bits
    return word.value


cdef inline double as_double(uint64_t small) noexcept nogil:
    """An integer below 2⁵². Only AVX-512 has an instruction for this."""
    return from_bits(small | 0x4330000000000000ULL) - 4503599627370496.0


cdef inline double logarithm(double x) noexcept nogil:
    """The natural logarithm; about -709 for zero and subnormal numbers."""
    # x = 2^(exponent - 1023) × m, with m between √½ and √2; and log m = 2 atanh s.
    cdef uint64_t exponent = (bits_of(x) + 0x00095F619980C433ULL) >> 52
    cdef double m = from_bits(bits_of(x) + ((1023 - exponent) << 52))
    cdef double s = (m - 1) / (m + 1), z = s * s
    cdef double tail = 1 / 11.0 + z * (1 / 13.0 + z * (1 / 15.0 + z * (1 / 17.0 + z * (1 / 19.0))))
    cdef double series = 1 + z * (1 / 3.0 + z * (0.2 + z * (1 / 7.0 + z * (1 / 9.0 + z * tail))))
    return (as_double(exponent) - 1023) * M_LN2 + 2 * s * series


cdef inline double exponential(double x) noexcept nogil:
    """For x between -700 and 700."""
    # Adding 1.5 × 2⁵² rounds to a whole number, which then stands in the lowest bits.
    cdef double shifted = x * M_LOG2E + 6755399441055744.0
    cdef double r = x - (shifted - 6755399441055744.0) * M_LN2
    cdef double series = 1 / 3628800.0 + r * (1 / 39916800.0 + r * (1 / 479001600.0))
    series = 1 / 720.0 + r * (1 / 5040.0 + r * (1 / 40320.0 + r * (1 / 362880.0 + r * series)))
    series = 1 + r * (1 + r * (0.5 + r * (1 / 6.0 + r * (1 / 24.0 + r * (1 / 120.0 + r * series)))))
    return from_bits(bits_of(series) + (bits_of(shifted) << 52))


cdef inline double arcsine_of_root(double z) noexcept nogil:
    """asin(√z) for z up to ½: the Taylor series of asin(√z) / √z, economized to 18 terms."""
    cdef double y = z * z, even = -2.4977244551912725, odd = 0.7233320657632569
    even, odd = even * y - 4.145540638953286, odd * y + 4.112438407701377
    even, odd = even * y - 1.4108623027678828, odd * y + 2.8674799892010587
    even, odd = even * y - 0.13333716944307905, odd * y + 0.5255021507151112
    even, odd = even * y + 0.00709073509899841, odd * y + 0.03885653688745448
    even, odd = even * y + 0.01731169107253976, odd * y + 0.014469062930588755
    even, odd = even * y + 0.030381857342866733, odd * y + 0.02237448758713377
    even, odd = even * y + 0.07499999997638483, odd * y + 0.04464285911998916
    even, odd = even * y + 1, odd * y + 0.16666666666677823
    return sqrt(z) * (even + z * odd)
