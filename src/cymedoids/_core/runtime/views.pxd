# Typed memoryviews of any memory, made without the GIL.
#
# A view that is None has no owner, so nothing counts references to it. Pointing one at an array
# compiles to nothing, and a build with CYMEDOIDS_CHECKED=1 then checks every index. A struct
# cannot hold a view, so it holds a typed pointer, and each loop takes a view of that.
# This is the only file that touches a view's `_data`.

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int8_t, int32_t, uint8_t, uint64_t

from cymedoids._core.runtime.platform cimport intp, real
from cymedoids._core.runtime.team cimport Team, allocate, allocate_zeros

ctypedef uint8_t flag

ctypedef fused item:
    double
    float
    intp
    int32_t
    uint64_t
    int8_t
    uint8_t


cdef inline item[::1] view(const item* data, intp length) noexcept nogil:
    """A view of NULL, as from an allocation that failed, is empty."""
    cdef item[::1] result = None
    result._data = <char*>data
    result.shape[0], result.strides[0] = length if data != NULL else 0, sizeof(item)
    result.suboffsets[0] = -1
    return result


cdef inline item[:, ::1] view_2d(const item* data, intp n_rows, intp n_columns) noexcept nogil:
    cdef item[:, ::1] result = None
    result._data = <char*>data
    result.shape[0], result.strides[0] = n_rows if data != NULL else 0, n_columns * sizeof(item)
    result.shape[1], result.strides[1] = n_columns, sizeof(item)
    result.suboffsets[0] = result.suboffsets[1] = -1
    return result


cdef inline real[::by_row, ::1] view_rows(
    const real** rows, intp n_rows, intp n_columns
) noexcept nogil:
    """Rows that lie anywhere, each at its own address."""
    cdef real[::by_row, ::1] result = None
    result._data = <char*>rows
    result.shape[0], result.strides[0], result.suboffsets[0] = n_rows, sizeof(real*), 0
    result.shape[1], result.strides[1], result.suboffsets[1] = n_columns, sizeof(real), -1
    return result


cdef inline item* address(const item[::1] values) noexcept nogil:
    """Unlike `&values[0]`, it takes an empty view too."""
    return <item*>values._data


# New arrays belong to the team. Check `team.status` before using them.

cdef inline double[::1] new_doubles(Team* team, intp length) noexcept nogil:
    return view(<double*>allocate(team, length, sizeof(double)), length)


cdef inline double[::1] new_zeros(Team* team, intp length) noexcept nogil:
    return view(<double*>allocate_zeros(team, length, sizeof(double)), length)


cdef inline intp[::1] new_indices(Team* team, intp length) noexcept nogil:
    return view(<intp*>allocate(team, length, sizeof(intp)), length)


cdef inline intp[::1] new_counts(Team* team, intp length) noexcept nogil:
    """All zero."""
    return view(<intp*>allocate_zeros(team, length, sizeof(intp)), length)


cdef inline flag[::1] new_flags(Team* team, intp length) noexcept nogil:
    """All false."""
    return view(<flag*>allocate_zeros(team, length, sizeof(flag)), length)


# Cython's own `a[:] = b` and `a[:] = 0` may allocate and raise, which would need the GIL.

cdef inline void copy(item[::1] target, const item[::1] values) noexcept nogil:
    cdef intp position
    for position in range(values.shape[0]):
        target[position] = values[position]


cdef inline void fill(item[::1] target, double value) noexcept nogil:
    cdef intp position
    for position in range(target.shape[0]):
        target[position] = <item>value


cdef inline real[:, :] view_transposed(real[:, :] values) noexcept nogil:
    """Cython's own `.T` needs the GIL."""
    cdef real[:, :] result = values
    result.shape[0], result.strides[0] = values.shape[1], values.strides[1]
    result.shape[1], result.strides[1] = values.shape[0], values.strides[0]
    return result
