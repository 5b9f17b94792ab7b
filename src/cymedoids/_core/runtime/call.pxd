from cymedoids._core.runtime.team cimport Team


cdef class Call:
    cdef Team team
    cdef object progress
    cdef object error


cdef void cancel_with(Team* team, object error) noexcept
