from libc.float cimport FLT_MIN
from libc.stdlib cimport llabs

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.runtime.views cimport address, flag
from cymedoids._core.simd.table cimport (
    FLOAT32,
    FLOAT64,
    Array,
    Metric,
    Picks,
    largest_distance,
    listing,
    real_size,
    span,
)

cdef enum SourceKind:
    MATRIX
    CONDENSED
    FEATURES
    COARSE  # features that are rounded to bytes: see `coarse.pyx`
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
    const flag* eligible        # by candidate: whether it may be a medoid; or NULL if all may
    const double* opening_costs  # by candidate: what it adds to the loss as a medoid; or NULL
    bint single                 # tiles are float32, not float64
    bint same_points            # candidate j is point j, and d(j, j) is zero
    bint symmetric              # known to be, to the last bit
    bint serial                 # its function is to be called on the calling thread
    bint triangle               # a true metric
    double nanoseconds          # the rough cost of one distance
    double ceiling              # a larger distance, infinity too, counts as this; 0 for none
    double highest_finite       # if it is known to hold infinity: see `forbidden.pyx`; or else 0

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

cdef Source subset(Team* team, const Source* source, Picks points, Picks candidates) noexcept nogil
cdef Source transposed(const Source* source) noexcept nogil
cdef Picks resolve(const intp* ids, Picks picks, intp[::1] room) noexcept nogil
cdef intp count_eligible(const Source* source) noexcept nogil


cdef inline double weight_of(const Source* source, intp point) noexcept nogil:
    return 1.0 if source.weights == NULL else source.weights[point]


cdef inline bint is_eligible(const Source* source, intp candidate) noexcept nogil:
    return source.eligible == NULL or source.eligible[candidate]


cdef inline double opening_cost(const Source* source, intp candidate) noexcept nogil:
    return 0.0 if source.opening_costs == NULL else source.opening_costs[candidate]


cdef inline void set_ceiling(Source* source, double ceiling) noexcept nogil:
    """In the precision of the tiles, so that a distance at the ceiling equals it."""
    ceiling = min(ceiling, largest_distance(source.single))
    source.ceiling = max(<float>ceiling, FLT_MIN) if source.single else ceiling


cdef inline Picks all_points(const Source* source) noexcept nogil:
    return span(0, source.n_points)


cdef inline Picks all_candidates(const Source* source) noexcept nogil:
    return span(0, source.n_candidates)


cdef inline Picks picks_of(const intp[::1] positions) noexcept nogil:
    return listing(address(positions), positions.shape[0])


cdef inline bint is_view(const Source* source) noexcept nogil:
    """Whether a tile can point straight into the matrix."""
    return (
        source.kind == MATRIX
        and source.ceiling == 0
        and source.points.element == (FLOAT32 if source.single else FLOAT64)
        and source.points.column_stride == real_size(source.single)
    )


cdef inline bint reads_across(const Source* source) noexcept nogil:
    """Whether tiles cut across the memory order, so that consecutive points are much faster."""
    if source.kind == MATRIX:
        return llabs(source.points.row_stride) < llabs(source.points.column_stride)
    return source.kind == CONDENSED


cdef inline void note_full_pass(Team* team, Source* source) noexcept nogil:
    """Say that every distance has been fetched, so that later tiles need no check."""
    if not team.status:
        source.checked = True


cdef inline void take_terms(Source* source, const Source* original) noexcept nogil:
    """Give another form of the same distances what the problem says beyond them."""
    source.weights, source.eligible = original.weights, original.eligible
    source.opening_costs = original.opening_costs
