from cython.view cimport indirect_contiguous as by_row

from cymedoids._core.distance cimport Panel, Tile
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

# A visitor reduces one tile, distances[point, candidate]. Write it once, with the fused `real`.
ctypedef void (*VisitFloats)(
    void* job, Tile* tile, const float[::by_row, ::1] distances
) noexcept nogil
ctypedef void (*VisitDoubles)(
    void* job, Tile* tile, const double[::by_row, ::1] distances
) noexcept nogil

# A pass over the distances from some points to some candidates. `plan_scan` makes one.
cdef struct Scan:
    const Source* source
    Picks points
    Picks candidates
    VisitFloats visit_floats
    VisitDoubles visit_doubles
    void* job

    # The rest has defaults, which a caller may change.
    const Panel* panel   # the candidates, if the caller has prepared them
    intp height          # of a tile; 0 for what fits the cache
    intp width           # a multiple of COLUMN_STEP; 0 for whole rows, or in `scan_columns` a share
    intp bands_per_task  # in `scan_rows`
    bint upper_triangle  # tiles wholly left of the diagonal are skipped
    bint visitor_checks  # it watches the values that it reads anyway, and sets `tile.doubtful`
    double nanoseconds   # the visitor's rough cost for each distance

cdef Scan plan_scan(
    const Source* source, Picks points, Picks candidates,
    VisitFloats visit_floats, VisitDoubles visit_doubles, void* job,
) noexcept nogil
cdef void scan_rows(Team* team, Scan scan) noexcept nogil
cdef void scan_columns(Team* team, Scan scan) noexcept nogil
cdef void scan_in_task(Worker* worker, Scan scan) noexcept nogil
cdef void scan_block(Worker* worker, Scan scan, Picks rows, Picks columns) noexcept nogil

cdef bint fetch(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, Tile* tile,
) noexcept nogil
cdef bint check_tile(
    Team* team, const Source* source, Picks points, Picks columns, const Tile* tile
) noexcept nogil
cdef void look_ahead(
    const Source* source, Picks points, const Panel* panel, intp first, Tile* tile
) noexcept nogil

cdef intp tile_rows(const Source* source, intp n_columns) noexcept nogil
cdef intp tile_columns(const Source* source) noexcept nogil
cdef intp task_columns(Team* team, const Source* source, intp n_columns) noexcept nogil
