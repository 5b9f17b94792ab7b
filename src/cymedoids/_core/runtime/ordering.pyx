"""Sorting and grouping without the GIL."""

from libc.stdlib cimport qsort

from cymedoids._core.runtime.views cimport address, new_counts
from cymedoids._core.simd.table cimport pick


cdef Groups group_by(Team* team, const intp[::1] keys, intp n_groups) noexcept nogil:
    """A stable counting sort. Releasing `members` releases `starts` too."""
    cdef intp count = keys.shape[0], p, g
    cdef intp[::1] members = new_counts(team, count + n_groups + 2), starts = members[count:]
    if members.shape[0] == 0:
        return Groups(NULL, NULL)
    for p in range(count):
        starts[keys[p] + 2] += 1
    for g in range(n_groups):
        starts[g + 2] += starts[g + 1]
    for p in range(count):
        members[starts[keys[p] + 1]] = p
        starts[keys[p] + 1] += 1
    return Groups(&members[0], &starts[0])


cdef int compare_indices(const void* left, const void* right) noexcept nogil:
    cdef intp a = (<const intp*>left)[0], b = (<const intp*>right)[0]
    return (a > b) - (a < b)


cdef int compare_ranked(const void* left, const void* right) noexcept nogil:
    cdef const Ranked* a = <const Ranked*>left
    cdef const Ranked* b = <const Ranked*>right
    if a.key != b.key:
        return -1 if a.key < b.key else 1
    return compare_indices(&a.index, &b.index)


cdef void sort_ranked(Ranked* items, intp count) noexcept nogil:
    """By ascending key, then index."""
    qsort(items, count, sizeof(Ranked), compare_ranked)


cdef void sort_indices(intp[::1] indices) noexcept nogil:
    qsort(address(indices), indices.shape[0], sizeof(intp), compare_indices)


cdef intp position_of(Picks ascending, intp row) noexcept nogil:
    """The first position that holds `row` or a higher one, or else the last."""
    cdef intp low = 0, high = ascending.count - 1
    while low < high:
        if pick(ascending, (low + high) // 2) < row:
            low = (low + high) // 2 + 1
        else:
            high = (low + high) // 2
    return low
