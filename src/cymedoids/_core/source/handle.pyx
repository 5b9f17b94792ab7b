"""A source as Python sees it. It keeps the arrays that the source points into alive."""

import numpy as np

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport uint8_t

from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.simd.table cimport (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    INT8,
    UINT8,
    Element,
)
from cymedoids._core.source.base cimport count_eligible
from cymedoids._core.source.declarations cimport Declaration, find_declaration
from cymedoids._core.source.making cimport condensed_source, matrix_source
from cymedoids._core.source.metrics cimport feature_source

cdef dict ELEMENTS = {
    "float64": FLOAT64, "float32": FLOAT32, "float16": FLOAT16, "bfloat16": BFLOAT16,
    "int64": INT64, "int32": INT32, "int8": INT8, "uint8": UINT8,
}
cdef dict known_dtypes = {}  # asking a dtype for its name takes microseconds


def is_read_in_place(dtype):
    """bfloat16 is known by its name, so that the package that defines it is not needed."""
    if dtype not in known_dtypes and dtype.isnative and dtype.name in ELEMENTS:
        known_dtypes[dtype] = ELEMENTS[dtype.name]
    return dtype in known_dtypes


cdef Array as_array(object array) except *:
    """Describe a two-dimensional array of one of the element types, without copying it."""
    if not is_read_in_place(array.dtype) or array.ndim != 2:
        raise TypeError(f"the core cannot read {array.ndim} dimensions of {array.dtype}")
    cdef Element element = known_dtypes[array.dtype]
    cdef Py_buffer buffer
    # Without a format, which bfloat16 has none of.
    PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES)
    cdef Array described = Array(
        NULL, element, buffer.shape[0], buffer.shape[1], buffer.strides[0], buffer.strides[1]
    )
    if buffer.len:
        described.data = <const char*>buffer.buf
    PyBuffer_Release(&buffer)
    return described


cdef Distances wrap_source(Source source, list owners):
    cdef Distances distances = Distances.__new__(Distances)
    distances.source, distances.owners = source, owners
    return distances


cdef class Distances:
    def __init__(self):
        raise TypeError("use Distances.of_matrix, of_condensed or of_features")

    @staticmethod
    def of_matrix(Call call, matrix, bint same_points):
        cdef Array array = as_array(matrix)
        cdef Source source
        with call, nogil:
            source = matrix_source(&call.team, array, same_points)
        return wrap_source(source, [matrix])

    @staticmethod
    def of_condensed(Call call, vector, intp n_points):
        cdef Array array = as_array(vector[None])
        cdef Source source
        with call, nogil:
            source = condensed_source(&call.team, array, n_points)
        return wrap_source(source, [vector])

    @staticmethod
    def of_features(Call call, points, candidates, str metric, given=None):
        cdef const double[::1] parameters = np.empty(0) if given is None else given
        cdef Array rows = as_array(points), columns
        cdef const Array* other = NULL
        cdef const Declaration* declared = find_declaration(metric.encode())
        cdef Source source
        if declared == NULL:
            raise ValueError(f"unknown metric {metric!r}")
        if candidates is not None:
            columns = as_array(candidates)
            other = &columns
        with call, nogil:
            source = feature_source(&call.team, &rows, other, declared, parameters)
        return wrap_source(source, [points, candidates, given])

    def weighted(self, const double[::1] weights not None):
        """The same distances, with a weight for each point."""
        if weights.shape[0] != self.source.n_points:
            raise ValueError("one weight a point is needed")
        cdef Distances result = wrap_source(self.source, [self, weights])
        result.source.weights, result.weights = &weights[0], weights.base
        return result

    def restricted(self, const uint8_t[::1] eligible not None):
        """The same distances, where only the candidates that are marked may be medoids."""
        if eligible.shape[0] != self.source.n_candidates:
            raise ValueError("one mark a candidate is needed")
        cdef Distances result = wrap_source(self.source, [self, eligible])
        result.source.eligible, result.weights = &eligible[0], self.weights
        return result

    def with_opening_costs(self, const double[::1] costs not None):
        """The same distances, where each medoid adds its cost to the loss."""
        if costs.shape[0] != self.source.n_candidates:
            raise ValueError("one cost a candidate is needed")
        cdef Distances result = wrap_source(self.source, [self, costs])
        result.source.opening_costs, result.weights = &costs[0], self.weights
        return result

    @property
    def n_points(self):
        return self.source.n_points

    @property
    def n_candidates(self):
        return self.source.n_candidates

    @property
    def eligible(self):
        """A mark for each candidate that may be a medoid, or None if all may."""
        if self.source.eligible == NULL:
            return None
        return np.array(<const uint8_t[:self.source.n_candidates]>self.source.eligible, bool)

    @property
    def n_eligible(self):
        return count_eligible(&self.source)

    @property
    def same_points(self):
        return self.source.same_points

    @property
    def parameters(self):
        """Those that the metric declares, with any that it has taken from the data."""
        return np.array(self.source.metric.parameters)

    @property
    def nanoseconds(self):
        return self.source.nanoseconds

    @property
    def single(self):
        return self.source.single
