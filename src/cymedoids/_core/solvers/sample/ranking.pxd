from cymedoids._core.runtime.ordering cimport Ranked
from cymedoids._core.runtime.platform cimport intp


cdef inline bint precedes(Ranked a, Ranked b) noexcept nogil:
    return (a.key < b.key) | ((a.key == b.key) & (a.index < b.index))


cdef inline void put_in_place(Ranked* items, intp count, intp place) noexcept nogil:
    """Quickselect: items[place] as if sorted, with the smaller ones before it in any order."""
    cdef intp low = 0, high = count - 1, split, p
    cdef Ranked pivot, item
    while low < high:
        p = low + <intp>((high - low) * 0.382)  # off centre, for rows that are sorted or symmetric
        pivot, items[p] = items[p], items[high]
        split = low
        for p in range(low, high):
            item, items[p] = items[p], items[split]
            items[split] = item
            split += precedes(item, pivot)
        items[high] = items[split]
        items[split] = pivot
        if split == place:
            return
        if split < place:
            low = split + 1
        else:
            high = split - 1
