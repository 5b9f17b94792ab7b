from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport flag
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source
from cymedoids._core.tiles cimport Scan

cdef struct Ranking:
    intp n_points
    uint64_t* nearest
    Picks slots            # of a tile's columns
    const flag* has_moved  # by slot, in an update

cdef Scan plan_ranking(
    const Source* source, Picks points, Picks medoids, Ranking* ranking
) noexcept nogil
cdef void find_nearest_few(
    Team* team, const Source* source, Picks points, const intp[::1] medoids,
    uint64_t[:, ::1] nearest,
) noexcept nogil
cdef uint64_t[:, ::1] link_sample(
    Team* team, const Source* sample, Picks rows, const intp[::1] medoids, const intp[::1] homes,
    const double[::1] costs,
) noexcept nogil
cdef void update_nearest_few(
    Team* team, const Source* source, const intp[::1] before, const intp[::1] medoids,
    uint64_t[:, ::1] nearest,
) noexcept nogil
