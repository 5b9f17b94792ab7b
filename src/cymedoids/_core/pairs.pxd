from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.simd.table cimport Metric, Picks, real_size
from cymedoids._core.source.base cimport Source

cdef enum:
    MOST_PAIRS = 32
    BAND_POINTS = 32
    UNSETTLED = -1  # as a label

# A few points, each with the best medoid that it was offered, and the offers not yet measured.
cdef struct Band:
    const Source* source
    const char* medoids  # encoded
    char* room
    intp count
    const char* encoded  # the points
    intp* labels
    double* costs
    intp n_pairs
    intp pair_points[<int>MOST_PAIRS]
    intp pair_medoids[<int>MOST_PAIRS]

cdef const char* encode_medoids(Team* team, const Source* source, Picks medoids) noexcept nogil
cdef Band open_band(Worker* worker, const Source* source, const char* medoids) noexcept nogil
cdef bint move_band(
    Worker* worker, Band* band, Picks points, intp* labels, double* costs
) noexcept nogil
cdef void offer(Band* band, intp point, intp medoid) noexcept nogil
cdef void measure_offers(Band* band) noexcept nogil
cdef double radius_of(const Metric* metric, double cost) noexcept nogil
cdef void prefetch_point(const Source* source, Picks points, intp position) noexcept nogil


cdef inline intp encoded_bytes(const Source* source) noexcept nogil:
    return source.metric.width * real_size(source.single)
