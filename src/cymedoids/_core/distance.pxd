from libc.stdint cimport uint8_t

from cymedoids._core.simd.table cimport Array, Metric, Picks
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker

cdef enum:
    MAX_TILE_ROWS = 256

cdef enum SourceKind:
    MATRIX
    CONDENSED
    FEATURES
    COMPUTED

# Fills out[r * out_stride + c], in the source's precision, for ids of the underlying data.
ctypedef void (*ComputeTile)(
    Worker* worker, const Source* source, Picks points, Picks candidates,
    void* out, intp out_stride,
) noexcept nogil

cdef struct Source:
    SourceKind kind
    intp n_points
    intp n_candidates
    const double* weights       # one a point, or NULL for ones
    const uint8_t* eligible     # by candidate: whether it may be a medoid; or NULL if all may
    bint single                 # tiles are float32, not float64
    bint same_points            # candidate j is point j, and d(j, j) is zero
    bint symmetric              # known to be, to the last bit
    bint serial                 # its function is to be called on the calling thread
    bint triangle               # a true metric
    double nanoseconds          # the rough cost of one distance

    Array points                # the matrix, or the points' features
    Array candidates            # the candidates' features
    const intp* point_ids       # set in a subset: positions in the underlying data
    const intp* candidate_ids
    bint flipped                # made by `transposed`: a point id names a candidate, and back
    Metric metric
    ComputeTile compute
    void* context               # for `compute`

    bint checked                # every distance is known to be valid; until then `fetch` checks
    double noise                # how far below zero, or above it on the diagonal, rounding goes

# Candidates, prepared to be the columns of tiles.
cdef struct Panel:
    Picks ids                   # in the underlying data
    void* blocks                # packed features, and after them any list of ids

cdef struct Tile:
    const void* rows[<int>MAX_TILE_ROWS + 1]   # the last is free for the caller
    const void* next_rows[<int>MAX_TILE_ROWS]  # what to prefetch while reducing: see `look_ahead`

cdef Source subset(Team* team, const Source* source, Picks points, Picks candidates) noexcept nogil
cdef Source transposed(const Source* source) noexcept nogil
cdef intp count_eligible(const Source* source) noexcept nogil

cdef Source guide_of(Team* team, const Source* source) noexcept nogil

cdef Panel open_panel(Team* team, const Source* source, Picks candidates) noexcept nogil
cdef Panel borrow_panel(Worker* worker, const Source* source, Picks candidates) noexcept nogil
cdef void replace_in_panel(
    Worker* worker, const Source* source, Panel* panel, intp position, intp candidate
) noexcept nogil
cdef void close_panel(Team* team, Panel* panel) noexcept nogil

cdef bint fetch(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, Tile* tile,
) noexcept nogil
cdef bint fetch_unchecked(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, Tile* tile,
) noexcept nogil
cdef bint check_tile(
    Team* team, const Source* source, Picks points, Picks columns, const Tile* tile
) noexcept nogil

cdef void look_ahead(
    const Source* source, Picks points, const Panel* panel, intp first, Tile* tile
) noexcept nogil

cdef bint is_view(const Source* source) noexcept nogil
cdef bint reads_across(const Source* source) noexcept nogil
cdef intp tile_rows(const Source* source, intp n_columns) noexcept nogil
cdef intp tile_columns(const Source* source) noexcept nogil
cdef intp task_columns(Team* team, const Source* source, intp n_columns) noexcept nogil
cdef void note_full_pass(Team* team, Source* source) noexcept nogil


cdef inline double weight_of(const Source* source, intp point) noexcept nogil:
    return 1.0 if source.weights == NULL else source.weights[point]


cdef inline bint is_eligible(const Source* source, intp candidate) noexcept nogil:
    return source.eligible == NULL or source.eligible[candidate]
