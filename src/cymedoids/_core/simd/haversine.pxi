# Great-circle distances, in float64, between places that are encoded as unit vectors.


cdef inline void haversine_block(
    const Metric* metric, const double* place, const double* block, double* out
) noexcept nogil:
    cdef double result[DOUBLE_LANES]
    cdef double x = place[0], y = place[1], z = place[2], u, v, w, near, far, angle
    cdef double radius = metric.output_scale
    cdef intp lane
    for lane in range(DOUBLE_LANES):
        u, v, w = block[lane], block[DOUBLE_LANES + lane], block[2 * DOUBLE_LANES + lane]
        # Squared chords to the place and to its antipode. The shorter gives the precise angle.
        near = (x - u) * (x - u) + (y - v) * (y - v) + (z - w) * (z - w)
        far = (x + u) * (x + u) + (y + v) * (y + v) + (z + w) * (z + w)
        angle = 2 * arcsine_of_root(0.25 * smaller(near, far))
        result[lane] = radius * fabs(angle - (M_PI if near > far else 0.0))
    for lane in range(DOUBLE_LANES):
        out[lane] = result[lane]
