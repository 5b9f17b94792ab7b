# Many points against clusters. Lanes run across the points, and no points × clusters table is kept.

cdef enum:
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
    Plan plan
    # A group is a cluster that takes part.
    intp n_groups
    intp* label_of_group
    double* group_weights
    intp width
    Standings out


cdef void survey_points(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Survey* each = <Survey*>job
    cdef intp first = task * each.width, group, label, p
    cdef Picks points = part(each.points, first, each.width)
    cdef intp size = (each.n_groups + 2) * each.width * sizeof(double)
    cdef double* sums = <double*>scratch(worker, TASK_BUFFER, size)
    cdef Panel panel = open_panel(worker, each.source, points)
    if worker.team.status:
        return
    memset(sums, 0, size)
    add_plan(
        worker, each.source, &each.plan, &panel, 0, points.count, Totals(sums, each.width, NULL, 0)
    )
    close_panel(worker.team, &panel)

    cdef intp* own_label = <intp*>(sums + each.n_groups * each.width)
    cdef double* own = each.out.own + first
    cdef double* total = each.out.total + first
    cdef double* nearest = each.out.nearest + first
    cdef double* second = each.out.second + first
    cdef double share, mean
    for p in range(points.count):
        own_label[p] = each.labels[pick(points, p)]
        own[p], total[p], nearest[p], second[p] = 0, 0, INFINITY, INFINITY
        each.out.neighbour[first + p] = own_label[p]
    for group in range(each.n_groups):
        label, share = each.label_of_group[group], 1 / each.group_weights[group]
        for p in range(points.count):
            total[p] += sums[p]
            mean = sums[p] * share
            if own_label[p] == label:
                own[p] = max(sums[p], 0.0)
            elif mean < second[p]:
                second[p] = max(mean, nearest[p])
                if mean < nearest[p]:
                    nearest[p], each.out.neighbour[first + p] = max(mean, 0.0), label
        sums += each.width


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
    job.plan = plan_terms(team, source, terms, others.count, job.n_groups)
    job.width = min(
        task_columns(team, source, points.count),
        round_up(ceil_div(MOST_SUMS, job.n_groups), COLUMN_STEP),
    )
    run(
        team, survey_points, &job, ceil_div(points.count, job.width),
        points.count * ((source.nanoseconds + 0.1) * others.count + job.n_groups),
    )
