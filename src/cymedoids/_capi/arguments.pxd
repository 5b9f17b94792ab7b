cimport cymedoids.capi as c

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef bint has_size(const void* given, size_t first_size) noexcept nogil
cdef bint read_struct(
    Team* team, const char* name, const void* given, void* out, size_t size, size_t first_size
) noexcept nogil
cdef bint check_pointer(Team* team, const char* name, const void* pointer) noexcept nogil
cdef bint check_at_least(Team* team, const char* name, intp value, intp low) noexcept nogil
cdef bint check_list(Team* team, const char* name, const void* values, intp count) noexcept nogil
cdef bint check_layout(Team* team, const char* name, const c.cymedoids_array* array) noexcept nogil
cdef bint read_data(Team* team, const c.cymedoids_data* given, Source* source) noexcept nogil

cdef extern from *:
    """
    /* The structs' sizes in the first release: where its last field ends. */
    #define END_OF(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))
    """
    const size_t FIRST_CALL_SIZE "END_OF(cymedoids_call, message)"
    const size_t FIRST_DATA_SIZE "END_OF(cymedoids_data, nanoseconds)"
    const size_t FIRST_OPTIONS_SIZE "END_OF(cymedoids_options, seed)"
    const size_t FIRST_RESULT_SIZE "END_OF(cymedoids_result, n_swaps)"
