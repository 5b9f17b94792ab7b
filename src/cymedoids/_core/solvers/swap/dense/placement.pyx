"""Each point's two nearest medoids and the loss, straight from the medoids' columns."""

from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.team cimport Worker, allocate, run
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport Picks, listing, part, span
from cymedoids._core.solvers.swap.dense.columns cimport column_bytes, hold_columns
from cymedoids._core.source.base cimport Source

cdef enum:
    RANKED_POINTS = 1024  # in one task


cdef Placement open_placement(Team* team, ColumnStore* store, intp k) noexcept nogil:
    """It has no medoids yet."""
    cdef intp size = column_bytes(store.source)
    cdef Nearest nearest = Nearest(
        store.source.single, allocate(team, 1, size), allocate(team, 1, size),
        allocate(team, 1, size),
    )
    return Placement(store, k, <const void**>allocate(team, k, sizeof(void*)), nearest, 0)


cdef struct Ranking:
    const Placement* placement
    const void* leaving
    const void* entering


cdef void rank_piece(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Ranking* each = <Ranking*>job
    cdef const Placement* placement = each.placement
    cdef Picks everybody = span(0, placement.store.source.n_points)
    kernels.rank_columns(
        &placement.nearest, <const void**>placement.columns, placement.k,
        part(everybody, task * RANKED_POINTS, RANKED_POINTS), each.leaving, each.entering,
    )


cdef void rank_points(
    Team* team, Placement* placement, const void* leaving, const void* entering
) noexcept nogil:
    """Bring the rest up to date with the columns. If only one has changed, name the two."""
    cdef const Source* source = placement.store.source
    cdef Ranking job = Ranking(placement, leaving, entering)
    cdef const void* costs = placement.nearest.first
    run(
        team, rank_piece, &job, ceil_div(source.n_points, RANKED_POINTS),
        0.015 * column_bytes(source) * placement.k,
    )
    if not team.status:
        placement.loss = kernels.sum_smaller(
            costs, costs, source.single, source.weights, source.n_points
        )


cdef void place_medoids(Team* team, Placement* placement, const intp* medoids) noexcept nogil:
    hold_columns(team, placement.store, listing(medoids, placement.k), placement.columns)
    rank_points(team, placement, NULL, NULL)
