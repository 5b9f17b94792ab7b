from cymedoids._core.clustering cimport Clustering, Options
from cymedoids._core.distance cimport Source
from cymedoids._core.kernels.table cimport Picks
from cymedoids._core.ledger cimport Ledger
from cymedoids._core.platform cimport intp
from cymedoids._core.team cimport Team

cdef void reassign(
    Team* team, const Source* source, Picks medoids, const char* moved, intp* labels, double* costs
) noexcept nogil
cdef void alternate(
    Team* team, Source* source, const Options* options, Clustering* result, Ledger* inherited=*
) noexcept nogil
