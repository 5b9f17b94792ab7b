# The table of kernels that each instruction set fills in, and the types that they work on.

from libc.float cimport FLT_MAX
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t

from cymedoids._core.runtime.platform cimport intp

cdef enum:
    BLOCK_BYTES = 128   # candidates are packed as [block, feature, lane]; a block is this wide
    DOUBLE_LANES = BLOCK_BYTES // 8
    COLUMN_STEP = 32    # a range of a panel starts at a multiple of this
    BAND_ROWS = 8       # `sum_by_group` reads this many rows at once
    MAX_PARAMETERS = 4  # of a metric, besides its table
    MOST_MULTIPLIED = 8  # whole orders of Minkowski up to this need no logarithm
    CACHED_STATES = 16  # whose costs against a block MATCHING keeps
    SELECT_SLACK = 4    # `select` may write this many places past its count

cdef enum Element:
    FLOAT64
    FLOAT32
    INT64
    INT32
    UINT8
    FLOAT16
    BFLOAT16
    INT8

cdef union SingleWord:
    float value
    uint32_t bits

cdef struct Array:
    const char* data
    Element element
    intp n_rows
    intp n_columns
    intp row_stride     # in bytes
    intp column_stride

# `count` positions: `listed[0:count]`, or, if that is NULL, `first`, `first + 1`, ...
cdef struct Picks:
    const intp* listed
    intp first
    intp count

# What a row of features becomes before a kernel sees it.
cdef enum Encoding:
    AS_GIVEN
    UNIT_LENGTH  # one wider: a zero vector becomes the unit vector of the extra feature
    CENTRED_UNIT_LENGTH
    ON_SPHERE    # latitude and longitude become a unit vector
    SERIES       # see `to_series`
    WITH_TOTAL   # one wider: the sum of the features
    SHARES       # see `to_shares`
    BITS         # see `pack_bits`

cdef enum FeatureKernel:
    NO_KERNEL
    PATTERNS
    SQUARES
    ROOT_OF_SQUARES
    ABSOLUTES
    LARGEST
    RATIOS
    MISMATCHES
    TANIMOTO
    BRAY_CURTIS
    JENSEN_SHANNON
    PRESENT_SQUARES
    POWERS
    GREAT_CIRCLE
    JACCARD_BITS
    HAMMING_BITS
    DICE_BITS
    HAMMING_PLANES
    WARPING
    MOVE_SPLIT_MERGE
    TIME_WARP_EDIT
    MATCHING
    GOWER

cdef enum GowerColumn:
    INTERVAL_COLUMN    # already divided by its range
    NOMINAL_COLUMN     # whole numbers
    ASYMMETRIC_COLUMN  # 0 and 1; a pair of zeros does not count

cdef struct Metric:
    FeatureKernel kernel
    Encoding encoding
    intp n_features      # of a row as it is given
    intp width           # of an encoded row
    double input_scale   # a power of two that keeps squares in range; or radians a unit
    double output_scale
    double parameters[<int>MAX_PARAMETERS]  # as declared
    const double* table  # any further ones, such as a weight for each column
    bint packed          # each feature is a byte of bits
    bint as_words        # the rows are stored in the encoding BITS: see `source/bit_rows.pyx`
    intp n_planes        # of HAMMING_PLANES: the bits that a value may have
    intp n_channels      # values in each step of a series
    intp n_states        # the side of a table of substitution costs, or 0
    intp work_blocks     # the room that the kernel works in
    intp window          # steps are matched only if they are less than this far apart

# Distances from encoded rows to packed blocks of candidates, all float32 or all float64.
cdef struct FeatureTile:
    const Metric* metric
    bint single
    const void* points
    intp n_points
    const void* blocks
    intp n_blocks
    void* out
    intp out_stride      # in elements
    void* room           # `metric.work_blocks` times as large as a block
    bint (*stopped)(void* worker) noexcept nogil
    void* worker

ctypedef void (*FeatureDistances)(const FeatureTile* tile) noexcept nogil

cdef enum:
    EDIT_LANES = 64
    LONGEST_IN_A_LANE = 32

# Short strings of bytes, one in each lane, with a bit for each of its positions.
cdef struct EditBatch:
    uint32_t places[256][<int>EDIT_LANES]  # by byte: where it stands
    uint32_t filled[<int>EDIT_LANES]

# One side of a sparse tile, by feature. A slot is a feature that some of its rows, the lanes, have.
cdef struct SparseIndex:
    intp n_lanes
    const intp* starts     # slot s has the entries from starts[s] to before starts[s + 1]
    const int32_t* lanes   # unused in a slot with n_lanes entries, which are in order
    const double* values
    const double* totals   # by lane

# One row's share in column sums: see `accumulate`.
cdef struct Term:
    intp row
    intp group
    double weight
    double first
    double second

# By point: the distances to its two nearest columns, and the nearest's number. All three are of
# the columns' type, so that they fill the same lanes.
cdef struct Nearest:
    bint single
    void* first
    void* second
    void* slots

cdef struct Kernels:
    void (*copy_lines)(
        const char** lines, intp n_lines, Element element, intp stride, Picks picks,
        bint transpose, bint single, void* out, intp out_stride,
    ) noexcept nogil
    bint (*all_within)(
        const void* row, bint single, intp count, double low, double high, const void* next_row
    ) noexcept nogil
    double (*largest_magnitude)(const void* values, Element element, intp count) noexcept nogil
    void (*encode)(const Metric* metric, double* row) noexcept nogil
    void (*floats_to_unit_length)(const float* row, intp n_features, float* out) noexcept nogil
    void (*pack_bits)(
        const Metric* metric, const void* values, Element element, double* out
    ) noexcept nogil
    bint (*sparse_distances)(
        FeatureKernel kernel, const SparseIndex* index, const int32_t* slots, const double* values,
        intp count, double total, double scale, double* out,
    ) noexcept nogil
    FeatureDistances feature_distances
    FeatureDistances bit_distances  # the part of it that `dispatch.pyx` may replace
    void (*edit_distances)(
        const EditBatch* batch, const uint8_t* text, intp length, int32_t* out
    ) noexcept nogil
    bint (*accumulate)(
        const void** rows, const void** next_rows, bint single, intp count,
        const Term* terms, intp n_terms, double* low, double* high,
    ) noexcept nogil
    bint (*sum_by_group)(
        const void** rows, const void** next_rows, bint single, intp count,
        const Term* columns, double* sums,
    ) noexcept nogil
    intp (*select)(
        const void* row, bint single, intp count, double limit, int32_t* out
    ) noexcept nogil
    intp (*select_in_pass)(
        const void* row, bint single, intp count, double limit, int32_t* out,
        const void* next_row, bint* doubtful,
    ) noexcept nogil
    double (*fourth_bound)(const void* row, bint single, intp count) noexcept nogil
    double (*eighth_bound)(const void* row, bint single, intp count) noexcept nogil
    intp (*first_smallest)(const void* row, bint single, intp count) noexcept nogil
    void (*lower_to)(
        double* least, double* owner, const double* row, intp count, double number, double margin
    ) noexcept nogil
    void (*rank_columns)(
        const Nearest* nearest, const void** columns, intp k, Picks points,
        const void* leaving, const void* entering,
    ) noexcept nogil
    void (*costs_without)(const Nearest* nearest, intp count, intp slot, void* out) noexcept nogil
    double (*sum_smaller)(
        const void* costs, const void* column, bint single, const double* weights, intp count
    ) noexcept nogil


cdef inline intp pick(Picks picks, intp position) noexcept nogil:
    return picks.first + position if picks.listed == NULL else picks.listed[position]


cdef inline Picks span(intp first, intp count) noexcept nogil:
    return Picks(NULL, first, count)


cdef inline Picks listing(const intp* listed, intp count) noexcept nogil:
    return Picks(listed, 0, count)


cdef inline Picks part(Picks picks, intp first, intp most) noexcept nogil:
    """At most `most` of the picks, from position `first` on."""
    cdef intp count = max(0, min(most, picks.count - first))
    if picks.listed == NULL:
        return span(picks.first + first, count)
    return listing(picks.listed + first, count)


cdef inline intp element_size(Element element) noexcept nogil:
    if element == UINT8 or element == INT8:
        return 1
    if element == FLOAT16 or element == BFLOAT16:
        return 2
    return 4 if element == FLOAT32 or element == INT32 else 8


cdef inline bint is_single_float(Element element) noexcept nogil:
    """float32, or a narrower float, all of whose values it holds."""
    return element == FLOAT32 or element == FLOAT16 or element == BFLOAT16


cdef inline float from_single_bits(uint32_t bits) noexcept nogil:
    cdef SingleWord word
    word.bits = bits
    return word.value


cdef inline float from_bfloat16(uint16_t bits) noexcept nogil:
    return from_single_bits(<uint32_t>bits << 16)


cdef inline float from_float16(uint16_t bits) noexcept nogil:
    """A sign, 5 bits of exponent and 10 of fraction. It has no branches, and so vectorizes."""
    cdef uint32_t size = bits & 0x7FFF
    cdef SingleWord subnormal
    subnormal.value = <float><int32_t>size * <float>(2.0 ** -24)
    cdef uint32_t rebias = 255 - 31 if size >= 0x7C00 else 127 - 15  # infinity and NaN stay so
    cdef uint32_t normal = (size << 13) + (rebias << 23)
    return from_single_bits((subnormal.bits if size < 0x400 else normal) | (bits ^ size) << 16)


cdef inline intp real_size(bint single) noexcept nogil:
    return sizeof(float) if single else sizeof(double)


cdef inline double largest_distance(bint single) noexcept nogil:
    return FLT_MAX if single else 1e280  # which leaves room for weighted sums


cdef inline double value_at(const void* row, bint single, intp position) noexcept nogil:
    return (<const float*>row)[position] if single else (<const double*>row)[position]


cdef inline double cell(const Array* array, intp row, intp column) noexcept nogil:
    cdef const char* place = array.data + row * array.row_stride + column * array.column_stride
    if array.element == INT64:
        return <double>(<const int64_t*>place)[0]
    if array.element == INT32:
        return (<const int32_t*>place)[0]
    if array.element == UINT8:
        return (<const uint8_t*>place)[0]
    if array.element == INT8:
        return (<const int8_t*>place)[0]
    if array.element == FLOAT16:
        return from_float16((<const uint16_t*>place)[0])
    if array.element == BFLOAT16:
        return from_bfloat16((<const uint16_t*>place)[0])
    return value_at(place, array.element == FLOAT32, 0)


cdef inline bint is_rounded(const Array* array, intp row, intp column) noexcept nogil:
    """Whether `cell` loses digits of an integer."""
    cdef const char* place = array.data + row * array.row_stride + column * array.column_stride
    cdef double value = cell(array, row, column)
    return array.element == INT64 and (
        value >= 2.0 ** 63 or <int64_t>value != (<const int64_t*>place)[0]
    )


cdef inline bint sums_absolutes(FeatureKernel kernel) noexcept nogil:
    return kernel == ABSOLUTES or kernel == TANIMOTO or kernel == BRAY_CURTIS
