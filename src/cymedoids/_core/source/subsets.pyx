"""Some rows and columns of a source, for Python. No distance or feature is copied."""

import numpy as np

from libc.stdint cimport uint8_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.source.handle cimport Distances, wrap_source


cdef const intp[::1] underlying_ids(const intp* ids, intp count, positions):
    """Indexing checks the positions."""
    return (np.arange(count) if ids == NULL else np.asarray(<const intp[:count]>ids))[positions]


def subset_of(Distances distances, points, candidates=None):
    """From some points to some candidates, or by default to the same points.

    The candidates stay as eligible as they were. The points lose their weights.
    """
    source = distances.source
    columns = points if candidates is None else candidates
    cdef const intp[::1] point_ids = underlying_ids(source.point_ids, source.n_points, points)
    cdef const intp[::1] candidate_ids = point_ids
    cdef const uint8_t[::1] eligible = None
    if candidates is not None:
        candidate_ids = underlying_ids(source.candidate_ids, source.n_candidates, candidates)
        source.same_points = source.symmetric = False
    elif not source.same_points:
        raise ValueError("candidates are needed where they are not the points")
    if source.eligible != NULL:
        eligible = np.asarray(<const uint8_t[:source.n_candidates]>source.eligible)[columns]
        source.eligible = &eligible[0]
    source.n_points, source.point_ids, source.weights = len(points), &point_ids[0], NULL
    source.n_candidates, source.candidate_ids = len(columns), &candidate_ids[0]
    return wrap_source(source, [distances, point_ids, candidate_ids, eligible])
