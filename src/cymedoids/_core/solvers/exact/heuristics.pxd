from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.exact.relaxation cimport Incumbent, Relaxation

cdef void try_rounding(Team* team, Incumbent* best, Relaxation* r) noexcept nogil
cdef void try_swapping(Team* team, Incumbent* best, Relaxation* r) noexcept nogil
cdef void dive(Team* team, Incumbent* best, const Relaxation* start, Relaxation* r) noexcept nogil
cdef void try_perturbing(Team* team, Incumbent* best, Relaxation* root, double work) noexcept nogil
