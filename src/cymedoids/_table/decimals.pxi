# Plain decimal numbers, with the value that Python's `float` gives them, but without the GIL.

cdef enum:
    MOST_DIGITS = 19  # that fit in 64 bits
    MOST_EXACT_POWER = 22  # of ten, in a double

cdef double POWERS_OF_TEN[MOST_EXACT_POWER + 1]
POWERS_OF_TEN[:] = [float(10 ** power) for power in list(range(MOST_EXACT_POWER + 1))]


cdef inline bint is_digit(char character) noexcept nogil:
    return <unsigned char>(character - c"0") < 10


cdef inline const char* read_digits(const char* at, uint64_t* digits) noexcept nogil:
    cdef uint64_t value = digits[0]
    while is_digit(at[0]):
        value = 10 * value + <uint64_t>(at[0] - c"0")
        at += 1
    digits[0] = value
    return at


cdef double scale_with_care(uint64_t digits, intp exponent) noexcept nogil:
    """digits × 10 ** exponent, where a factor is not exact as a double."""
    cdef double rounded = <double>digits, power, quotient, remainder, correction
    cdef char[48] text
    if -MOST_EXACT_POWER <= exponent <= 0:  # as numbers that were saved in full mostly are
        power = POWERS_OF_TEN[-exponent]
        quotient = rounded / power
        remainder = fma(-quotient, power, rounded) + <int64_t>(digits - <uint64_t>rounded)
        correction = remainder / power
        # The correction has a rounding error of its own, which matters only beside a tie.
        if quotient + correction * (1 - 1e-12) == quotient + correction * (1 + 1e-12):
            return quotient + correction
    # With no decimal mark, the locale has no say.
    snprintf(text, sizeof(text), "%llue%zd", <unsigned long long>digits, exponent)
    return strtod(text, NULL)


cdef inline const char* read_decimal(const char* at, int mark, double* value) noexcept nogil:
    """Read such as -1.5e3 and return its end, or NULL if there is none or it is too long."""
    cdef bint negative = at[0] == c"-", is_small
    cdef const char* first = at + (negative | (at[0] == c"+"))
    cdef const char* part
    cdef uint64_t digits = 0, power = 0
    cdef intp n_digits, exponent = 0
    cdef double size
    at = read_digits(first, &digits)
    n_digits = at - first
    if at[0] == mark:
        part = at + 1
        at = read_digits(part, &digits)
        exponent = part - at
        n_digits -= exponent
    if n_digits == 0:
        return NULL
    while n_digits > MOST_DIGITS:  # leading zeros take no room
        if first[0] != c"0" and first[0] != mark:
            return NULL
        n_digits -= first[0] == c"0"
        first += 1
    if at[0] == c"e" or at[0] == c"E":
        is_small = at[1] == c"-"
        part = at + 1 + (is_small or at[1] == c"+")
        at = read_digits(part, &power)
        if not 0 < at - part <= 4:
            return NULL
        exponent += -<intp>power if is_small else <intp>power
    if digits >> 53 or not -MOST_EXACT_POWER <= exponent <= MOST_EXACT_POWER:
        size = scale_with_care(digits, exponent)
    elif exponent <= 0:  # both factors are exact, so the one operation rounds correctly
        size = <int64_t>digits / POWERS_OF_TEN[-exponent]
    else:
        size = <int64_t>digits * POWERS_OF_TEN[exponent]
    value[0] = size * (1 - 2 * negative)  # a branch on the sign would often be mispredicted
    return at
