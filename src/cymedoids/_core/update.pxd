from cymedoids._core.distance cimport Source
from cymedoids._core.ledger cimport Ledger
from cymedoids._core.platform cimport intp
from cymedoids._core.team cimport Team

cdef intp update_medoids(
    Team* team, const Source* source, const intp* labels, intp* medoids, intp n_clusters,
    char* open_to_change, Ledger* ledger=*,
) noexcept nogil
