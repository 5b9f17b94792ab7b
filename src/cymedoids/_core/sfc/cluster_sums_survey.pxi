# Many points against clusters. Lanes run across the points, and no points × clusters table is kept.

cdef enum:
    BATCH = 256  # clusters that are summed at a time, so that their sums stay in the cache
    MOST_SUMS = 1 << 16  # clusters × points that one task holds


cdef struct Standings:
    double* own
    double* total
    double* nearest
    double* second
    intp* neighbour

cdef struct Survey:
    const Source* source  # the surveyed points are its columns
    Picks points
    const intp* labels
    Plan* plans  # one for each batch of groups
    intp batch
    # A group is a cluster that takes part.
    intp n_groups
    intp* label_of_group
    double* group_weights
    intp width
    Standings out


cdef void take_in_group(
    const Survey* job, intp group, const double* sums, const intp* own_label, intp first, intp count
) noexcept nogil:
    cdef double* total = job.out.total + first
    cdef double* nearest = job.out.nearest + first
    cdef double* second = job.out.second + first
    cdef intp label = job.label_of_group[group], p
    cdef double share = 1 / job.group_weights[group], mean
    for p in range(count):
        total[p] += sums[p]
    for p in range(count):
        mean = sums[p] * share
        if own_label[p] == label:
            job.out.own[first + p] = max(sums[p], 0.0)
        elif mean < second[p]:
            second[p] = max(mean, nearest[p])
            if mean < nearest[p]:
                nearest[p], job.out.neighbour[first + p] = max(mean, 0.0), label


cdef void survey_points(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Survey* each = <Survey*>job
    cdef intp first = task * each.width, size = each.batch * each.width, b, group, p
    cdef Picks points = part(each.points, first, each.width)
    cdef double* sums = <double*>scratch(worker, TASK_BUFFER, (size + each.width) * sizeof(double))
    cdef intp* own_label = <intp*>(sums + size)
    cdef Panel panel = borrow_panel(worker, each.source, points)
    if worker.team.status:
        return
    for p in range(points.count):
        own_label[p] = each.out.neighbour[first + p] = each.labels[pick(points, p)]
        each.out.own[first + p] = each.out.total[first + p] = 0
        each.out.nearest[first + p] = each.out.second[first + p] = INFINITY
    for b in range(ceil_div(each.n_groups, each.batch)):
        memset(sums, 0, size * sizeof(double))
        add_plan(
            worker, each.source, &each.plans[b], &panel, 0, points.count,
            Totals(sums, each.width, NULL, 0),
        )
        if worker.team.status:
            return
        for group in range(min(each.batch, each.n_groups - b * each.batch)):
            take_in_group(
                each, b * each.batch + group, sums + group * each.width, own_label,
                first, points.count,
            )


cdef Plan* plan_batches(
    Team* team, const Survey* job, const Term* terms, intp count
) noexcept nogil:
    cdef intp n_batches = ceil_div(job.n_groups, job.batch), b, p
    cdef Plan* plans = <Plan*>allocate(team, n_batches, sizeof(Plan))
    cdef Term* arranged = <Term*>allocate(team, count, sizeof(Term))
    cdef intp* keys = <intp*>allocate(team, count, sizeof(intp))
    for p in range(count if not team.status else 0):
        keys[p] = terms[p].group // job.batch
    cdef Groups batches = group_by(team, view(keys, 0 if team.status else count), n_batches)
    if team.status:
        return NULL
    for p in range(count):
        arranged[p] = terms[batches.members[p]]
        arranged[p].group %= job.batch
    for b in range(n_batches):
        plans[b] = plan_terms(
            team, job.source, arranged + batches.starts[b],
            batches.starts[b + 1] - batches.starts[b], job.batch,
        )
    return plans


cdef void survey(
    Team* team, const Source* source, Picks points, Picks others, const intp* labels, Standings out
) noexcept nogil:
    """Its memory belongs to the team."""
    cdef Term* terms = <Term*>allocate(team, others.count, sizeof(Term))
    cdef intp p, other, label, n_labels = 0
    cdef Survey job
    for p in range(others.count):
        n_labels = max(n_labels, labels[pick(others, p)] + 1)
    cdef intp* group_after = <intp*>allocate_zeros(team, n_labels, sizeof(intp))
    job.source, job.points, job.labels, job.out, job.n_groups = source, points, labels, out, 0
    job.label_of_group = <intp*>allocate(team, others.count, sizeof(intp))
    job.group_weights = <double*>allocate_zeros(team, others.count, sizeof(double))
    if team.status:
        return
    for p in range(others.count):
        other = pick(others, p)
        label = labels[other]
        if group_after[label] == 0:
            job.label_of_group[job.n_groups] = label
            job.n_groups += 1
            group_after[label] = job.n_groups
        terms[p] = Term(other, group_after[label] - 1, weight_of(source, other), INFINITY, INFINITY)
        job.group_weights[terms[p].group] += terms[p].weight
    job.batch = job.n_groups if reads_across(source) else min(job.n_groups, <intp>BATCH)
    job.plans = plan_batches(team, &job, terms, others.count)
    job.width = min(
        task_columns(team, source, points.count),
        round_up(ceil_div(MOST_SUMS, job.batch), COLUMN_STEP),
    )
    run(
        team, survey_points, &job, ceil_div(points.count, job.width),
        points.count * ((source.nanoseconds + 0.1) * others.count + job.n_groups),
    )
