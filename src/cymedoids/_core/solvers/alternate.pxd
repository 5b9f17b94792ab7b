from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source
from cymedoids._core.update cimport ClusterTotals

cdef void alternate(
    Team* team, Source* source, const Options* options, Clustering* result,
    ClusterTotals* inherited=*,
) noexcept nogil
