# One look at all the costs before the search: are they whole numbers, and which candidates repeat?

cdef double WHOLE_SHIFT = 2.0 ** 52  # adding this rounds away a fraction

cdef struct Screening:
    const Source* source
    double* fingerprints  # by candidate: equal for equal columns
    double* fractions     # by candidate: the sum of its costs' distances from whole numbers
    const intp* pairs
    bint* differs         # by pair


cdef inline void screen_row(
    const real* row, intp count, double weight, double salt, double* fingerprints, double* fractions
) noexcept nogil:
    cdef double cost, shift = WHOLE_SHIFT
    cdef intp c
    for c in range(count):
        cost = weight * row[c]
        fingerprints[c] += salt * cost
        fractions[c] += fabs(cost + shift - shift - cost)


cdef void screen_tile(
    void* job, const Tile* tile, Picks rows, intp first, intp count
) noexcept nogil:
    cdef Screening* each = <Screening*>job
    cdef double* fingerprints = each.fingerprints + first
    cdef double* fractions = each.fractions + first
    cdef double weight, salt
    cdef uint64_t seed
    cdef intp r
    for r in range(rows.count):
        seed = pick(rows, r)
        weight, salt = weight_of(each.source, pick(rows, r)), random_fraction(&seed)
        if each.source.single:
            screen_row(<const float*>tile.rows[r], count, weight, salt, fingerprints, fractions)
        else:
            screen_row(<const double*>tile.rows[r], count, weight, salt, fingerprints, fractions)


cdef void compare_pairs(
    void* job, const Tile* tile, Picks rows, intp first, intp count
) noexcept nogil:
    cdef Screening* each = <Screening*>job
    cdef const intp* pairs = each.pairs + first
    cdef double left, right
    cdef intp r, c, point
    for r in range(rows.count):
        point = pick(rows, r)
        for c in range(0, count if weight_of(each.source, point) > 0 else 0, 2):
            left = cost_at(each.source, tile.rows[r], c, point, pairs[c])
            right = cost_at(each.source, tile.rows[r], c + 1, point, pairs[c + 1])
            if left != right:
                each.differs[(first + c) // 2] = True


cdef intp pair_lookalikes(Ranked* ranked, intp count, intp* pairs) noexcept nogil:
    """Pair the first of each run of equal keys with each of the others."""
    cdef intp p, leader = 0, n_pairs = 0
    sort_ranked(ranked, count)
    for p in range(1, count):
        if ranked[p].key != ranked[leader].key:
            leader = p
        else:
            pairs[2 * n_pairs], pairs[2 * n_pairs + 1] = ranked[leader].index, ranked[p].index
            n_pairs += 1
    return n_pairs


cdef bint screen(
    Team* team, Source* source, const intp* medoids, intp k, int8_t* status
) noexcept nogil:
    """Close all but one of each set of equal candidates, whose ties would multiply the branches.

    Returns whether every weighted cost is a whole number.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp m = source.n_candidates, j, p, n_pairs
    cdef intp* pairs = <intp*>allocate(team, 2 * m, sizeof(intp))
    cdef Ranked* ranked = <Ranked*>allocate(team, m, sizeof(Ranked))
    cdef Screening job = Screening(
        source, zeros(team, m), zeros(team, m), pairs, <bint*>allocate_zeros(team, m, sizeof(bint))
    )
    scan_columns(team, source, span(0, m), screen_tile, &job)
    note_full_pass(team, source)
    if team.status:
        return False
    cdef bint whole = total(job.fractions, m) == 0

    for j in range(m):
        ranked[j] = Ranked(job.fingerprints[j] if status[j] != CLOSED else INFINITY, j)
    for p in range(k):
        ranked[medoids[p]].index -= m  # a medoid sorts first among its equals, and is never closed
    n_pairs = pair_lookalikes(ranked, m, pairs)
    for p in range(n_pairs):
        job.differs[p] = pairs[2 * p + 1] < 0
    for p in range(2 * n_pairs):
        pairs[p] += m if pairs[p] < 0 else 0
    scan_columns(team, source, listing(pairs, 2 * n_pairs), compare_pairs, &job)
    for p in range(0 if team.status else n_pairs):
        if not job.differs[p]:
            status[pairs[2 * p + 1]] = CLOSED
    release_since(team, mark)
    return whole
