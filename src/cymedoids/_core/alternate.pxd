from cymedoids._core.clustering cimport Clustering, Options
from cymedoids._core.distance cimport Source
from cymedoids._core.ledger cimport Ledger
from cymedoids._core.team cimport Team

cdef void alternate(
    Team* team, Source* source, const Options* options, Clustering* result, Ledger* inherited=*
) noexcept nogil
