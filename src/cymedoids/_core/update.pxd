from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.distance cimport Source
from cymedoids._core.ledger cimport Ledger

cdef intp update_medoids(
    Team* team, const Source* source, const intp* labels, intp* medoids, intp n_clusters,
    char* open_to_change, Ledger* ledger=*,
) noexcept nogil
