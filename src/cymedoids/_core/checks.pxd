from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport flag

cdef bint require(Team* team, bint holds, const char* message, ...) noexcept nogil
cdef bint check_shape(Team* team, const char* name, intp n_rows, intp n_columns) noexcept nogil
cdef bint check_weights(Team* team, const char* name, const double[::1] weights) noexcept nogil
cdef bint check_indices(
    Team* team, const char* name, const intp[::1] indices, intp bound, bint distinct
) noexcept nogil
cdef intp gather_medoids(
    Team* team, const intp[::1] fixed, const intp[::1] initial, intp n_candidates,
    intp[::1] medoids,
) noexcept nogil
cdef bint admit_medoids(
    Team* team, flag[::1] eligible, const intp[::1] given, intp n_fixed, intp k
) noexcept nogil
