# Small operations on arrays.

cdef enum:
    LANES = 8  # separate partial sums let the compiler vectorize without reordering


cdef inline double total(const double* values, intp count) noexcept nogil:
    cdef double sums[LANES]
    cdef intp i, lane
    memset(sums, 0, sizeof(sums))
    for i in range(count // <intp>LANES):
        for lane in range(<intp>LANES):
            sums[lane] += values[i * <intp>LANES + lane]
    for i in range(count - count % <intp>LANES, count):
        sums[0] += values[i]
    for lane in range(1, <intp>LANES):
        sums[0] += sums[lane]
    return sums[0]


cdef inline double* zeros(Team* team, intp count) noexcept nogil:
    return <double*>allocate_zeros(team, count, sizeof(double))


cdef void move_largest_to_front(
    intp* indices, intp count, const double* keys, intp wanted
) noexcept nogil:
    """Quickselect: the `wanted` largest keys come first, and the next largest right after them."""
    cdef intp low = 0, high = count - 1, left, right
    cdef double pivot
    while low <= wanted <= high and low < high:
        pivot, left, right = keys[indices[wanted]], low, high
        while left <= right:
            while keys[indices[left]] > pivot:
                left += 1
            while keys[indices[right]] < pivot:
                right -= 1
            if left <= right:
                indices[left], indices[right] = indices[right], indices[left]
                left += 1
                right -= 1
        if right < wanted:
            low = left
        if wanted < left:
            high = right
