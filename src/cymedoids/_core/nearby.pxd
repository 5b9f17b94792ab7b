from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

# Some points, and the medoids that are near enough to matter to them.
cdef struct Patch:
    Picks positions  # among the points that were given
    Picks points
    Picks slots      # ascending
    Picks medoids

ctypedef void (*VisitPatch)(void* job, Worker* worker, Patch patch) noexcept nogil

cdef struct Nearby:
    const Source* source
    Picks points
    Picks medoids
    Picks anchors   # candidates
    double reach    # a point wants the medoids within so many times its distance from its anchor
    bint wants_few  # and at least the eight that are nearest the anchor
    VisitPatch visit
    void* job

cdef bint has_patches(const Source* source) noexcept nogil
cdef intp count_anchors(intp k) noexcept nogil
cdef Picks choose_anchors(Team* team, const Source* source, Picks medoids) noexcept nogil
cdef double mean_patch_width(
    Team* team, Nearby nearby, const intp[::1] homes, const double[::1] costs
) noexcept nogil
cdef void visit_patches(
    Team* team, Nearby nearby, const intp[::1] homes, const double[::1] costs
) noexcept nogil
