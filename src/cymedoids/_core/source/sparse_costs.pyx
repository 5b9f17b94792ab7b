"""Tiles of a sparse matrix of costs, in which an absent entry is infinity."""

import numpy as np

from libc.math cimport INFINITY

from cymedoids._core.runtime.ordering cimport position_of
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport ROW_BUFFER, Worker, scratch
from cymedoids._core.runtime.views cimport address, fill, view, view_2d
from cymedoids._core.simd.table cimport Picks, pick
from cymedoids._core.source.base cimport Source, picks_of
from cymedoids._core.source.handle cimport wrap_source
from cymedoids._core.source.making cimport computed_source

# Filling a tile is about as quick as copying one, so no search finds these costs worth storing.
cdef double NANOSECONDS = 0.3

# The entries of line i are starts[i]:starts[i + 1], by ascending index.
cdef struct Lines:
    const intp* starts
    const intp* indices
    const double* costs
    intp n_indices


cdef void fill_span(Lines lines, intp line, Picks columns, double[::1] out) noexcept nogil:
    cdef intp start = lines.starts[line], count = lines.starts[line + 1] - start, entry, column
    cdef const intp[::1] indices = view(lines.indices + start, count)
    for entry in range(position_of(picks_of(indices), columns.first), count):
        column = indices[entry] - columns.first
        if column >= columns.count:
            break
        if column >= 0:
            out[column] = lines.costs[start + entry]


cdef void fill_listed(
    Lines lines, intp line, Picks columns, const intp[::1] places, double[::1] out
) noexcept nogil:
    """`places` has each column's place among `columns`, and anything for the other indices."""
    cdef intp start = lines.starts[line], count = lines.starts[line + 1] - start, entry, place
    cdef const intp[::1] indices = view(lines.indices + start, count)
    for entry in range(count):
        place = places[indices[entry]]
        if 0 <= place < columns.count and columns.listed[place] == indices[entry]:
            out[place] = lines.costs[start + entry]


cdef void cost_tile(
    Worker* worker, const Source* source, Picks rows, Picks columns, void* room, intp stride
) noexcept nogil:
    cdef Lines lines = (<Lines*>source.context)[source.flipped]
    cdef double[:, ::1] out = view_2d(<double*>room, rows.count, stride)
    cdef intp r, c
    for r in range(rows.count):
        fill(out[r, :columns.count], INFINITY)
    if columns.listed == NULL:
        for r in range(rows.count):
            fill_span(lines, pick(rows, r), columns, out[r])
        return
    cdef intp[::1] places = view(
        <intp*>scratch(worker, ROW_BUFFER, lines.n_indices * sizeof(intp)), lines.n_indices
    )
    if places.shape[0] == 0:
        return
    for c in range(columns.count):
        places[columns.listed[c]] = c
    for r in range(rows.count):
        fill_listed(lines, pick(rows, r), columns, places, out[r])
    for c in range(columns.count):
        if places[columns.listed[c]] != c:  # a column that is listed twice
            for r in range(rows.count):
                out[r, c] = out[r, places[columns.listed[c]]]


cdef class SparseCosts:
    cdef Lines[2] lines  # by point, and by candidate
    cdef list arrays

    cdef Lines hold(self, compressed, intp n_indices):
        cdef const intp[::1] starts = np.ascontiguousarray(compressed.indptr, np.intp)
        cdef const intp[::1] indices = np.ascontiguousarray(compressed.indices, np.intp)
        cdef const double[::1] costs = np.ascontiguousarray(compressed.data, np.float64)
        self.arrays += [starts, indices, costs]
        return Lines(address(starts), address(indices), address(costs), n_indices)


def sparse_costs(by_point, by_candidate, double highest_finite):
    """One matrix of valid costs as canonical CSR and CSC."""
    cdef SparseCosts held = SparseCosts()
    n_points, n_candidates = by_point.shape
    held.arrays = []
    held.lines[0] = held.hold(by_point, n_candidates)
    held.lines[1] = held.hold(by_candidate, n_points)
    cdef Source source = computed_source(
        cost_tile, held.lines, n_points, n_candidates, False, NANOSECONDS
    )
    source.highest_finite = highest_finite or 1
    return wrap_source(source, [held])
