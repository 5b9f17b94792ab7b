from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source
from cymedoids._core.source.coarse cimport Errors

# What all the points of a source know of the medoids.
cdef struct Survey:
    Team* team
    const Source* exact
    Source source      # its coarse form, for as long as that is fine enough
    Errors errors      # of that
    intp k
    const intp* medoids
    intp* homes        # by point
    double* costs
    bint is_exact      # the homes and costs are the labels and distances for the present medoids
    uint64_t* nearest  # by point; NULL if the points keep no links
    intp* linked       # the medoids that those lead to
    bint has_links     # which are no guess
    bint may_guess     # in the next survey

cdef Survey open_survey(
    Team* team, const Source* source, const intp[::1] medoids, intp* labels, double* costs,
    bint keeps_links,
) noexcept nogil
cdef double survey_roughly(Survey* survey) noexcept nogil
cdef double survey_exactly(Survey* survey) noexcept nogil
