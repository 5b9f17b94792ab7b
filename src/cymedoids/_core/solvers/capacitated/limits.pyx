"""The checks on size limits, for Python and for C."""

from libc.math cimport INFINITY, ceil, floor

from cymedoids._core.checks cimport require
from cymedoids._core.runtime.ordering cimport Ranked
from cymedoids._core.runtime.team cimport allocate, release
from cymedoids._core.runtime.views cimport address, fill, new_doubles, new_flags, view
from cymedoids._core.solvers.clustering cimport EXACT, PAM
from cymedoids._core.solvers.sample.ranking cimport put_in_place
from cymedoids._core.source.base cimport is_eligible
from cymedoids._core.source.forbidden cimport admit_infinity
from cymedoids._core.source.matrix cimport fits_in_store

cdef double MAX_DEMAND = 1e18


cdef bint check_values(Team* team, const Source* source, const Limits* limits) noexcept nogil:
    cdef const double[::1] demands = view(limits.demands, source.n_points)
    cdef const double[::1] max_sizes = view(limits.max_sizes, source.n_candidates)
    cdef intp p
    require(
        team, 0 <= limits.min_size < INFINITY, "min_size must be finite and at least 0, not %g",
        limits.min_size,
    )
    require(team, limits.max_size >= 0, "max_size must be at least 0, not %g", limits.max_size)
    for p in range(max_sizes.shape[0]):
        if not max_sizes[p] >= 0:
            return require(
                team, False, "max_size[%zd] is %g, but it must be at least 0", p, max_sizes[p]
            )
    for p in range(demands.shape[0]):
        if not 0 <= demands[p] <= MAX_DEMAND:
            return require(
                team, False, "demand[%zd] is %g, but demands must be between 0 and 1e18",
                p, demands[p],
            )
    return not team.status


cdef bint check_request(Team* team, const Source* source, const Options* options) noexcept nogil:
    require(
        team, options.method != PAM and options.method != EXACT,
        "method '%s' cannot serve min_size or max_size; use 'swap', 'sample' or 'alternate'",
        <const char*>"pam" if options.method == PAM else <const char*>"exact",
    )
    require(team, source.opening_costs == NULL, "opening_cost cannot go with min_size or max_size")
    require(
        team, options.outlier_distance == 0, "outlier_distance cannot go with min_size or max_size"
    )
    cdef Source checked = source[0]
    require(
        team, not admit_infinity(team, &checked),
        "forbidden pairs, as inf or as sparse costs, cannot go with min_size or max_size",
    )
    return require(
        team, fits_in_store(source.n_points, options.n_clusters, False),
        "min_size and max_size need a table of rows x clusters, and %zd x %zd is above its limit "
        "of 2 GiB, or 268 million values", source.n_points, options.n_clusters,
    )


cdef double largest_room(
    Team* team, const Capacities* capacities, intp n_candidates, const intp[::1] held, intp k
) noexcept nogil:
    """The most that k medoids can hold, if they include those that are held."""
    cdef Ranked* ranking = <Ranked*>allocate(team, n_candidates, sizeof(Ranked))
    cdef double room = 0
    cdef intp j
    if team.status:
        return 0
    for j in range(n_candidates):
        ranking[j] = Ranked(-capacities.most[j] if capacities.eligible[j] else INFINITY, j)
    for j in range(held.shape[0]):
        ranking[held[j]].key = -INFINITY
    put_in_place(ranking, n_candidates, k - 1)
    for j in range(k):
        room += capacities.most[ranking[j].index]
    release(team, ranking)
    return room


cdef Capacities check_limits(
    Team* team, const Source* source, const Options* options, const Limits* limits,
    const intp[::1] held,
) noexcept nogil:
    """Refuse limits that counting shows to be impossible. The `held` medoids cannot move."""
    cdef intp n = source.n_points, m = source.n_candidates, k = options.n_clusters
    cdef double[::1] demands = new_doubles(team, n), most = new_doubles(team, m)
    cdef flag[::1] eligible = new_flags(team, m)
    cdef Capacities result = Capacities(
        True, address(demands), 0, limits.min_size, address(most), address(eligible)
    )
    cdef intp point, j, heaviest = 0, n_eligible = 0
    cdef double scale = 1, widest = 0, own
    if not (check_request(team, source, options) and check_values(team, source, limits)):
        return result

    for point in range(n):
        demands[point] = 1 if limits.demands == NULL else limits.demands[point]
        result.unit &= demands[point] == demands[0] != 0
        result.total += demands[point]
        heaviest = point if demands[point] > demands[heaviest] else heaviest
    if result.unit:
        scale, result.total = demands[0], n
        result.least = ceil((result.least - tie_width(result.least)) / scale)
        fill(demands, 1)
    for j in range(m):
        most[j] = limits.max_size if limits.max_sizes == NULL else limits.max_sizes[j]
        most[j] = min(most[j] / scale, result.total)
        most[j] = floor(most[j] + tie_width(most[j])) if result.unit else most[j]
        own = demands[j] if source.same_points else 0
        if is_eligible(source, j):
            eligible[j] = not violation(max(own, result.least), 0, most[j])
            n_eligible += eligible[j]
            widest = max(widest, most[j])

    require(
        team, not violation(k * result.least, 0, result.total),
        "min_size is too large: %zd clusters of at least %.12g need %.12g, but the %s %.12g",
        k, result.least * scale, k * result.least * scale, describe_total(limits),
        result.total * scale,
    )
    require(
        team, not violation(result.least, 0, widest),
        "min_size asks for at least %.12g in a cluster, but max_size allows only %.12g",
        result.least * scale, widest * scale,
    )
    require(
        team, not violation(demands[heaviest], 0, widest),
        "row %zd has a demand of %.12g, but max_size allows only %.12g",
        heaviest, demands[heaviest] * scale, widest * scale,
    )
    for j in range(held.shape[0]):
        require(
            team, eligible[held[j]],
            "the given medoid %zd has a max_size of %.12g, which is below min_size or its own "
            "demand", held[j], most[held[j]] * scale,
        )
    if not require(
        team, n_eligible >= k,
        "n_clusters is %zd, but only %zd candidates have a max_size that reaches min_size and "
        "their own demand", k, n_eligible,
    ):
        return result
    cdef double room = largest_room(team, &result, m, held, k)
    require(
        team, not violation(result.total, 0, room),
        "max_size is too small: %zd clusters hold at most %.12g, but the %s %.12g",
        k, room * scale, describe_total(limits), result.total * scale,
    )
    return result


cdef const char* describe_total(const Limits* limits) noexcept nogil:
    if limits.demands == NULL:
        return "number of rows is"
    return "total demand is"
