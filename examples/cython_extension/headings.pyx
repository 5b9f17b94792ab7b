# cython: language_level=3, freethreading_compatible=True
"""A Cython extension that clusters compass headings under its own distance, with a proof."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabs, remainder

cimport cymedoids.capi as cm

import numpy as np

cdef const cm.cymedoids_api* api = cm.cymedoids_import()


cdef double turn(Py_ssize_t point, Py_ssize_t candidate, void* user) noexcept nogil:
    """The shorter way round, in degrees."""
    cdef const double* degrees = <const double*>user
    return fabs(remainder(degrees[point] - degrees[candidate], 360))


cdef int notice_ctrl_c(const cm.cymedoids_progress* progress, void* errors) noexcept with gil:
    try:
        PyErr_CheckSignals()
    except BaseException as error:
        (<list>errors).append(error)
        return 1
    return 0


def cluster(const double[::1] degrees not None, Py_ssize_t k):
    """Return the best k medoids, the labels, the loss and a proven lower bound on it."""
    cdef Py_ssize_t n = degrees.shape[0]
    cdef cm.cymedoids_data data = cm.cymedoids_function(turn, <void*>&degrees[0], n)
    cdef cm.cymedoids_call call = cm.cymedoids_new_call()
    cdef cm.cymedoids_options options = cm.cymedoids_new_options()
    cdef cm.cymedoids_result result = cm.cymedoids_new_result()
    cdef Py_ssize_t[::1] medoids = np.empty(n, np.intp), labels = np.empty(n, np.intp)
    cdef int status
    errors = []
    call.poll, call.user = notice_ctrl_c, <void*>errors
    options.method = cm.CYMEDOIDS_METHOD_EXACT

    with nogil:
        status = api.cluster(&call, &data, k, &options, &medoids[0], &labels[0], &result)

    if status == cm.CYMEDOIDS_CANCELLED:
        raise errors[0]
    if status != cm.CYMEDOIDS_OK:
        kind = MemoryError if status == cm.CYMEDOIDS_NO_MEMORY else ValueError
        raise kind(call.message.decode())
    return np.array(medoids[:k]), np.asarray(labels), result.loss, result.lower_bound
