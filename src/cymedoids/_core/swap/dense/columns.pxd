from cymedoids._core.kernels.table cimport Nearest, Picks
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.distance cimport Panel, Source

# Hands out whole columns of a source: a candidate's distances from all the points.
cdef struct ColumnReader:
    const Source* source
    Source flipped
    Panel points
    bint copies  # or else a column points into the matrix

# Medoids, with their columns and each point's two nearest.
cdef struct Placement:
    ColumnReader* reader
    intp k
    intp* medoids         # by slot
    const void** columns  # by slot
    Nearest nearest
    double loss

cdef ColumnReader open_reader(Team* team, const Source* source) noexcept nogil
cdef const void** room_for_columns(
    Team* team, const ColumnReader* reader, intp count
) noexcept nogil
cdef void load_columns(
    Team* team, const ColumnReader* reader, Picks candidates, const void** columns
) noexcept nogil

cdef Placement open_placement(
    Team* team, ColumnReader* reader, intp k, const void** columns
) noexcept nogil
cdef void rank_points(
    Team* team, Placement* placement, const void* leaving, const void* entering
) noexcept nogil
cdef void move_medoids(Team* team, Placement* placement, const intp* medoids) noexcept nogil
