"""Priority sampling (Duffield, Lund and Thorup 2007), and the weights of a sample.

A row's key is a random fraction over its importance, and the smallest keys are drawn. The fraction
depends only on the seed and the row's number, so parts of the data can be drawn from separately.
"""

import numpy as np

from libc.math cimport INFINITY

from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport Ranked
from cymedoids._core.runtime.rng cimport random_bits, random_fraction
from cymedoids._core.runtime.team cimport allocate, release, stopped
from cymedoids._core.runtime.views cimport (
    address,
    fill,
    flag,
    new_doubles,
    new_flags,
    new_indices,
    new_zeros,
)
from cymedoids._core.simd.table cimport span
from cymedoids._core.solvers.sample.ranking cimport put_in_place
from cymedoids._core.source.base cimport picks_of, subset, weight_of

cdef double MARGIN = 1.1  # of rows, beyond those that a draw needs

# The rows whose key is below the limit. A row of some importance has the chance
# min(1, importance * limit) to be among them.
cdef struct Draw:
    Ranked* rows
    intp count
    double limit


cdef inline double importance_of(double weight, double cost, double mean_cost) noexcept nogil:
    """Half of a sample goes by weight and half by cost, so that small, remote groups are in it."""
    return weight * (1 + cost / mean_cost) if mean_cost > 0 else weight


cdef inline double fraction_of_row(uint64_t stream, intp row) noexcept nogil:
    """The generator's state grows by this constant at each step, so it can jump to any."""
    cdef uint64_t state = stream + <uint64_t>row * 0x9E3779B97F4A7C15ULL
    return 1 - random_fraction(&state)


cdef void trim(Draw* drawn, intp size) noexcept nogil:
    if drawn.count > size:
        put_in_place(drawn.rows, drawn.count, size)
        drawn.count, drawn.limit = size, drawn.rows[size].key


cdef Draw draw(
    Team* team, const double[::1] importances, intp first_row, intp size, double limit,
    uint64_t seed,
) noexcept nogil:
    """At most `size` rows, with keys below the limit."""
    cdef Draw drawn = Draw(<Ranked*>allocate(team, 2 * size + 1, sizeof(Ranked)), 0, limit)
    cdef uint64_t stream = random_bits(&seed)
    cdef double fraction
    cdef intp row
    if drawn.rows == NULL:
        return drawn
    for row in range(importances.shape[0]):
        fraction = fraction_of_row(stream, first_row + row)
        if fraction < importances[row] * drawn.limit:
            drawn.rows[drawn.count] = Ranked(fraction / importances[row], row)
            drawn.count += 1
            if drawn.count > 2 * size:
                trim(&drawn, size)
                if stopped(team.caller):
                    break
    trim(&drawn, size)
    return drawn


cdef Draw draw_fully(
    Team* team, const double[::1] importances, double total, intp size, uint64_t seed
) noexcept nogil:
    """`draw` without a limit. One from the total importance saves time, unless rows are uneven."""
    cdef Draw drawn = draw(team, importances, 0, size, MARGIN * size / total, seed)
    if drawn.limit < MARGIN * size / total:
        return drawn
    release(team, drawn.rows)
    return draw(team, importances, 0, size, INFINITY, seed)


cdef void weigh_sample(
    Team* team, double[::1] weights, const double[::1] importances, double limit,
    const intp[::1] labels, double[::1] cluster_weights,
) noexcept nogil:
    """Share each cluster's weight out to its drawn rows. What is left is for its medoid.

    Each row stands for itself and, in inverse proportion to its chance, for the rest of its
    cluster. So an outlier counts once even if it was drawn by luck.
    """
    cdef double[::1] claims = new_doubles(team, weights.shape[0])
    cdef double[::1] claimed = new_zeros(team, cluster_weights.shape[0])
    cdef intp row, c
    if team.status:
        return
    for row in range(weights.shape[0]):
        c = labels[row]
        claims[row] = weights[row] / min(1.0, importances[row] * limit) - weights[row]
        claimed[c] += claims[row]
        cluster_weights[c] = max(cluster_weights[c] - weights[row], 0.0)
    for row in range(weights.shape[0]):
        if claims[row] > 0:
            weights[row] += claims[row] / claimed[labels[row]] * cluster_weights[labels[row]]
    for c in range(cluster_weights.shape[0]):
        if claimed[c] > 0:
            cluster_weights[c] = 0
    release(team, address(claims))
    release(team, address(claimed))


cdef double[::1] draw_pilot(
    Team* team, const Source* source, intp size, uint64_t seed
) noexcept nogil:
    """A weight for each point, which is zero unless it is among `size` that are drawn by weight."""
    cdef double[::1] weights = new_doubles(team, source.n_points)
    cdef double total = 0
    cdef intp p, point
    for point in range(weights.shape[0]):
        weights[point] = weight_of(source, point)
        total += weights[point]
    cdef Draw drawn = draw_fully(team, weights, total, size, seed)
    fill(weights, 0)
    for p in range(drawn.count):
        point = drawn.rows[p].index
        weights[point] = max(weight_of(source, point), 1 / drawn.limit)
    return weights


cdef double[::1] draw_sample(
    Team* team, const Source* source, const intp[::1] medoids, const intp[::1] labels,
    const double[::1] costs, intp size, uint64_t seed,
) noexcept nogil:
    """Like `draw_pilot`, by importance. A medoid stands for a cluster that the draw missed."""
    cdef intp n = source.n_points, k = medoids.shape[0], p, point
    cdef double[::1] importances = new_doubles(team, n), cluster_weights = new_zeros(team, k)
    cdef double[::1] drawn_weights = new_doubles(team, size)
    cdef double[::1] drawn_importances = new_doubles(team, size)
    cdef intp[::1] drawn_labels = new_indices(team, size)
    cdef double total = 0, loss = 0
    if team.status:
        return importances
    for point in range(n):
        cluster_weights[labels[point]] += weight_of(source, point)
        total += weight_of(source, point)
        loss += weight_of(source, point) * costs[point]
    for point in range(n):
        importances[point] = importance_of(weight_of(source, point), costs[point], loss / total)
    cdef Draw drawn = draw_fully(team, importances, total * (2 if loss > 0 else 1), size, seed)
    for p in range(drawn.count):
        point = drawn.rows[p].index
        drawn_weights[p], drawn_labels[p] = weight_of(source, point), labels[point]
        drawn_importances[p] = importances[point]
    weigh_sample(
        team, drawn_weights[:drawn.count], drawn_importances, drawn.limit, drawn_labels,
        cluster_weights,
    )
    release(team, address(importances))

    cdef double[::1] weights = new_zeros(team, n)
    if team.status:
        return weights
    for p in range(drawn.count):
        weights[drawn.rows[p].index] = drawn_weights[p]
    if source.same_points:
        for p in range(k):
            weights[medoids[p]] += cluster_weights[p]
    return weights


cdef Sample select_points(
    Team* team, const Source* source, const double[::1] weights, const intp[::1] also
) noexcept nogil:
    """The points of some weight and a few others, in ascending order."""
    cdef intp n = source.n_points, count = 0, p, point
    cdef flag[::1] is_chosen = new_flags(team, n)
    if team.status:
        return Sample(span(0, 0), NULL)
    for p in range(also.shape[0]):
        is_chosen[also[p]] = True
    for point in range(n):
        is_chosen[point] |= weights[point] > 0
        count += is_chosen[point]
    cdef intp[::1] points = new_indices(team, count + 1)
    cdef double[::1] own_weights = new_doubles(team, count)
    if team.status:
        return Sample(span(0, 0), NULL)
    p = 0
    for point in range(n):
        points[p] = point
        p += is_chosen[point]
    for p in range(count):
        own_weights[p] = weights[points[p]]
    return Sample(picks_of(points[:count]), address(own_weights))


cdef Source sampled(
    Team* team, const Source* source, Sample sample, Picks candidates
) noexcept nogil:
    cdef Source result = subset(team, source, sample.points, candidates)
    result.weights = sample.weights
    return result


def importances_of(const double[::1] weights, const double[::1] costs, double mean_cost):
    cdef double[::1] importances = np.empty(weights.shape[0])
    cdef intp row
    for row in range(weights.shape[0]):
        importances[row] = importance_of(weights[row], costs[row], mean_cost)
    return np.asarray(importances)


def draw_rows(
    Call call, const double[::1] importances, intp first_row, intp size, double limit,
    uint64_t seed,
):
    """`draw`, as an array of keys and an array of rows."""
    cdef double[::1] keys = np.empty(min(size, importances.shape[0]))
    cdef intp[::1] rows = np.empty(keys.shape[0], np.intp)
    cdef Draw drawn
    cdef intp p
    with call, nogil:
        drawn = draw(&call.team, importances, first_row, keys.shape[0], limit, seed)
        for p in range(drawn.count):
            keys[p], rows[p] = drawn.rows[p].key, drawn.rows[p].index
    return np.asarray(keys)[:drawn.count], np.asarray(rows)[:drawn.count]


def weigh_rows(
    Call call, double[::1] weights, const double[::1] importances, double limit,
    const intp[::1] labels, double[::1] cluster_weights,
):
    """`weigh_sample`."""
    with call, nogil:
        weigh_sample(&call.team, weights, importances, limit, labels, cluster_weights)
