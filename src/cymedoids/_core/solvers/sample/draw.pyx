"""Priority sampling (Duffield, Lund and Thorup 2007), and the weights of a sample.

A row's key is a random fraction over its importance, and the smallest keys are drawn. The fraction
depends only on the seed and the row's number, so parts of the data can be drawn from separately.
"""

import numpy as np

from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.rng cimport random_bits, random_fraction
from cymedoids._core.runtime.team cimport allocate, stopped
from cymedoids._core.solvers.sample.ranking cimport put_in_place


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
    Rows sample, double weight_limit, double cost_limit, const double* cluster_weights, intp k,
    double* out, double* claimed,
) noexcept nogil:
    """Weights for the union of a draw by weight and a draw by cost, and then for the k medoids.

    Each row stands for itself and, in inverse proportion to its chance, for the rest of its
    cluster, whose true weight is known. So an outlier counts once even if it was drawn by luck.
    A medoid stands for a cluster that the draws missed. `claimed` is room for k values.
    """
    cdef double* rest = out + sample.count
    cdef double weight, first, second
    cdef intp p, c
    for c in range(k):
        rest[c], claimed[c] = cluster_weights[c], 0
    for p in range(sample.count):
        weight, c = row_weight(sample, p), sample.labels[p]
        first, second = chance(weight, weight_limit), chance(weight * sample.costs[p], cost_limit)
        out[p] = weight / (first + second * (1 - first)) - weight if first > 0 else 0
        rest[c] = max(rest[c] - weight, 0.0)
        claimed[c] += out[p]
    for p in range(sample.count):
        c = sample.labels[p]
        out[p] = row_weight(sample, p) + (out[p] / claimed[c] * rest[c] if claimed[c] > 0 else 0)
    for c in range(k):
        if claimed[c] > 0:
            rest[c] = 0


def draw_rows(
    Call call, const double[::1] weights, const double[::1] costs, intp first_row, intp size,
    double limit, uint64_t seed,
):
    """`draw`, as an array of keys and an array of rows."""
    cdef Rows rows = Rows(weights.shape[0], &weights[0], NULL, NULL)
    cdef double[::1] keys = np.empty(min(size, rows.count))
    cdef intp[::1] indices = np.empty(min(size, rows.count), np.intp)
    cdef Draw drawn
    cdef intp p
    if costs is not None:
        rows.costs = &costs[0]
    with call, nogil:
        drawn = draw(&call.team, rows, first_row, keys.shape[0], limit, seed)
        for p in range(drawn.count):
            keys[p], indices[p] = drawn.rows[p].key, drawn.rows[p].index
    return np.asarray(keys)[:drawn.count], np.asarray(indices)[:drawn.count]


def weigh_rows(
    const double[::1] weights, const intp[::1] labels, const double[::1] costs,
    double weight_limit, double cost_limit, const double[::1] cluster_weights,
):
    """`weigh_sample`, as an array."""
    cdef intp k = cluster_weights.shape[0], count = weights.shape[0] + k
    cdef double[::1] out = np.empty(count + k)
    weigh_sample(
        Rows(weights.shape[0], &weights[0], &labels[0], &costs[0]), weight_limit, cost_limit,
        &cluster_weights[0], k, &out[0], &out[count],
    )
    return np.asarray(out)[:count]
