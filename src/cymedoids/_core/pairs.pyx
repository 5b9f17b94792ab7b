"""The distances of scattered pairs of encoded rows, with the same bits as in a tile.

For metrics that add squared differences. Each pair's differences become a lane of a block, and the
tiles' own kernel measures that block from the origin.
"""

from cymedoids._core.runtime.platform cimport ceil_div, real
from cymedoids._core.runtime.views cimport view_2d
from cymedoids._core.simd.dispatch cimport coarse_kernels, kernels
from cymedoids._core.simd.table cimport (
    BLOCK_BYTES,
    FLOAT32,
    FLOAT64,
    FeatureTile,
    Metric,
    real_size,
    span,
)

cdef enum:
    GROUP = 8  # pairs are subtracted and transposed together; a block holds whole groups


cdef intp pair_room_bytes(const Source* source) noexcept nogil:
    """A block, a group's differences and the origin. Zero the room before its first use."""
    return source.metric.width * (BLOCK_BYTES + (GROUP + 1) * real_size(source.single))


cdef void measure_block(
    const Metric* metric, const char** rows, const char** others, real* room, double[::1] out
) noexcept nogil:
    cdef real distances[MOST_PAIRS]
    cdef const char* lines[GROUP]
    cdef intp lanes = BLOCK_BYTES // sizeof(real), width = metric.width, group, line, pair
    cdef real[:, ::1] block = view_2d(room, width, lanes)
    cdef real[:, ::1] differences = view_2d(room + width * lanes, GROUP, width)
    cdef const real* origin = room + width * (lanes + GROUP)
    for group in range(ceil_div(out.shape[0], GROUP)):
        for line in range(GROUP):
            pair = min(group * GROUP + line, out.shape[0] - 1)
            lines[line] = <const char*>&differences[line, 0]
            coarse_kernels.subtract_rows(
                rows[pair], others[pair], real is float, width, &differences[line, 0]
            )
        kernels.copy_lines(
            lines, GROUP, FLOAT32 if real is float else FLOAT64, sizeof(real), span(0, width),
            True, real is float, &block[0, group * GROUP], lanes,
        )
    cdef FeatureTile tile = FeatureTile(
        metric, real is float, origin, 1, &block[0, 0], 1, &distances[0], lanes, NULL, NULL, NULL
    )
    kernels.feature_distances(&tile)
    for pair in range(out.shape[0]):
        out[pair] = distances[pair]


cdef void measure_pairs(
    const Source* source, const char** rows, const char** others, char* room, double[::1] out
) noexcept nogil:
    """out[p] = d(rows[p], others[p])."""
    cdef intp lanes = BLOCK_BYTES // real_size(source.single), first, b
    cdef double[::1] some
    for b in range(ceil_div(out.shape[0], lanes)):
        first = b * lanes
        some = out[first:min(first + lanes, out.shape[0])]
        if source.single:
            measure_block(&source.metric, rows + first, others + first, <float*>room, some)
        else:
            measure_block(&source.metric, rows + first, others + first, <double*>room, some)
