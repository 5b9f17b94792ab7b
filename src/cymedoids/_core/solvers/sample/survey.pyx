"""Each point's home and cost under the present medoids, from as little measuring as will do."""

from libc.math cimport NAN

from cymedoids._core.assignment cimport find_nearest, settle_labels
from cymedoids._core.runtime.team cimport allocate
from cymedoids._core.runtime.views cimport address, copy, new_doubles, new_indices, view, view_2d
from cymedoids._core.simd.table cimport SQUARES, Picks, listing
from cymedoids._core.solvers.sample.guess cimport guess_nearest_few
from cymedoids._core.solvers.sample.labels cimport label_from_links
from cymedoids._core.solvers.sample.nearest cimport find_nearest_few, update_nearest_few
from cymedoids._core.solvers.sample.neighbours cimport N_NEAREST, distance_of, index_of
from cymedoids._core.source.base cimport COARSE, all_points, picks_of, weight_of
from cymedoids._core.source.coarse cimport coarse

cdef double MOST_ROUNDING = 0.1  # of a typical point's distance from its medoid


cdef Survey open_survey(
    Team* team, const Source* source, const intp[::1] medoids, intp* labels, double* costs,
    bint keeps_links,
) noexcept nogil:
    """It follows the medoids as they change. `costs` may be NULL. Its memory is the team's."""
    cdef intp n = source.n_points, k = medoids.shape[0]
    cdef Survey survey
    survey.team, survey.exact, survey.k, survey.medoids = team, source, k, address(medoids)
    survey.source = coarse(team, source, &survey.errors)
    survey.homes, survey.costs, survey.nearest = labels, costs, NULL
    survey.linked = address(new_indices(team, k))
    survey.is_exact = survey.has_links = survey.may_guess = False
    if costs == NULL:
        survey.costs = address(new_doubles(team, n))
    if keeps_links:
        survey.nearest = <uint64_t*>allocate(team, n * N_NEAREST, sizeof(uint64_t))
    return survey


cdef void link_points(Survey* survey) noexcept nogil:
    cdef Team* team = survey.team
    cdef const Source* source = &survey.source
    cdef uint64_t[:, ::1] nearest = view_2d(survey.nearest, source.n_points, N_NEAREST)
    cdef intp[::1] medoids = view(survey.medoids, survey.k), linked = view(survey.linked, survey.k)
    if survey.has_links:
        update_nearest_few(team, source, linked, medoids, nearest)
    elif not (survey.may_guess and guess_nearest_few(team, source, medoids, nearest)):
        find_nearest_few(team, source, all_points(source), medoids, nearest)
        survey.has_links = True
    survey.may_guess = False
    copy(linked, medoids)


cdef double survey_roughly(Survey* survey) noexcept nogil:
    """Returns the loss. It gives up the coarse distances once they cannot tell the costs."""
    cdef const Source* source = &survey.source
    cdef intp n = source.n_points, point
    cdef Picks medoids = listing(survey.medoids, survey.k)
    cdef const uint64_t[:, ::1] nearest = view_2d(survey.nearest, n, N_NEAREST)
    cdef intp[::1] homes = view(survey.homes, n)
    cdef double[::1] costs = view(survey.costs, n)
    cdef double most_rounding = MOST_ROUNDING ** (2 if source.metric.kernel == SQUARES else 1)
    cdef double loss = 0, weight = 0
    if survey.nearest == NULL and source.kind != COARSE:
        return survey_exactly(survey)
    if survey.nearest == NULL:
        find_nearest(survey.team, source, all_points(source), medoids, homes, costs)
    else:
        link_points(survey)
    survey.is_exact = False
    if survey.team.status:
        return NAN
    for point in range(nearest.shape[0]):
        homes[point], costs[point] = index_of(nearest[point, 0]), distance_of(nearest[point, 0])
    for point in range(n):
        loss += weight_of(source, point) * costs[point]
        weight += weight_of(source, point)
    if survey.errors.typical * weight > most_rounding * loss:
        survey.source, survey.errors, survey.has_links = survey.exact[0], Errors(0, NULL), False
        return survey_roughly(survey)
    return loss


cdef double survey_exactly(Survey* survey) noexcept nogil:
    """Returns the loss."""
    cdef Team* team = survey.team
    cdef const Source* source = survey.exact
    cdef intp n = source.n_points
    cdef intp[::1] medoids = view(survey.medoids, survey.k), labels = view(survey.homes, n)
    cdef double[::1] costs = view(survey.costs, n)
    if survey.has_links and survey.source.kind == COARSE:
        link_points(survey)
        if not team.status:
            label_from_links(
                team, source, view(survey.errors.by_point, n), medoids,
                view_2d(survey.nearest, n, N_NEAREST), labels, costs,
            )
    else:
        find_nearest(team, source, all_points(source), picks_of(medoids), labels, costs)
    survey.is_exact = True
    return NAN if team.status else settle_labels(source, picks_of(medoids), labels, costs)
