from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Picks, listing

# The positions with key g are members[starts[g]:starts[g + 1]], in ascending order.
cdef struct Groups:
    intp* members
    intp* starts

cdef struct Ranked:
    double key
    intp index

cdef Groups group_by(Team* team, const intp[::1] keys, intp n_groups) noexcept nogil
cdef void sort_ranked(Ranked* items, intp count) noexcept nogil
cdef void sort_indices(intp[::1] indices) noexcept nogil
cdef intp position_of(Picks ascending, intp row) noexcept nogil


cdef inline double tie_width(double total) noexcept nogil:
    """Sums closer than this are equal: rounding must not decide between them."""
    return 1e-12 * (total if total > 0 else -total)


cdef inline Picks members_of(Groups groups, intp g) noexcept nogil:
    return listing(groups.members + groups.starts[g], groups.starts[g + 1] - groups.starts[g])
