"""Priority sampling (Duffield, Lund and Thorup 2007), and the weights of a sample.

A row's key is a random fraction over its importance, and the smallest keys are drawn. The fraction
depends only on the seed and the row's number, so parts of the data can be drawn from separately.
"""

from cymedoids._core.rng cimport random_bits, random_fraction
from cymedoids._core.sample.ranking cimport put_in_place
from cymedoids._core.team cimport allocate, allocate_zeros, release, stopped


cdef inline double fraction_of_row(uint64_t stream, intp row) noexcept nogil:
    cdef uint64_t state = stream + <uint64_t>row * 0x9E3779B97F4A7C15ULL
    return 1 - random_fraction(&state)


cdef void trim(Draw* drawn, intp size) noexcept nogil:
    if drawn.count > size:
        put_in_place(drawn.rows, drawn.count, size)
        drawn.count, drawn.limit = size, drawn.rows[size].key


cdef Draw draw(
    Team* team, Rows rows, intp first_row, intp size, double limit, uint64_t seed
) noexcept nogil:
    """At most `size` rows, by weight × cost, or by weight alone if there are no costs."""
    cdef Draw drawn = Draw(<Ranked*>allocate(team, 2 * size + 1, sizeof(Ranked)), 0, limit)
    cdef uint64_t stream = random_bits(&seed)
    cdef double importance, fraction
    cdef intp row
    for row in range(rows.count if drawn.rows != NULL else 0):
        importance = row_weight(rows, row) * (1.0 if rows.costs == NULL else rows.costs[row])
        fraction = fraction_of_row(stream, first_row + row)
        if fraction < importance * drawn.limit:
            drawn.rows[drawn.count] = Ranked(fraction / importance, row)
            drawn.count += 1
            if drawn.count > 2 * size:
                trim(&drawn, size)
                if stopped(team.caller):
                    break
    trim(&drawn, size)
    return drawn


cdef inline double chance(double importance, double limit) noexcept nogil:
    return min(1.0, importance * limit) if importance > 0 else 0


cdef void weigh_sample(
    Team* team, Rows sample, double weight_limit, double cost_limit,
    const double* cluster_weights, intp k, double* out,
) noexcept nogil:
    """The weights of the union of a draw by weight and a draw by cost.

    Each row stands for itself, and in inverse proportion to its chance for the rest of its cluster,
    whose true weight is known. So a lone outlier counts once, even if it was drawn by luck.
    """
    cdef double* own = <double*>allocate_zeros(team, 2 * k, sizeof(double))
    cdef double* claimed = own + k
    cdef double weight, first, second
    cdef intp p, c
    if own == NULL:
        return
    for p in range(sample.count):
        weight, c = row_weight(sample, p), sample.labels[p]
        first, second = chance(weight, weight_limit), chance(weight * sample.costs[p], cost_limit)
        out[p] = weight / (first + second - first * second) - weight if first > 0 else 0
        own[c] += weight
        claimed[c] += out[p]
    for p in range(sample.count):
        c = sample.labels[p]
        if claimed[c] > 0:
            out[p] = max(out[p] / claimed[c] * (cluster_weights[c] - own[c]), 0.0)
        out[p] += row_weight(sample, p)
    release(team, own)
