from cymedoids._core.runtime.ordering cimport Groups
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.distance cimport Source

# Each point's total distance from the members of its cluster, kept from round to round.
cdef struct Ledger:
    double* totals
    double* churn  # the magnitudes that a total has passed through since it was last summed afresh
    intp* labels   # the clusters for which the totals hold; -1 where there is none yet

cdef Ledger open_ledger(
    Team* team, const Ledger* inherited, const intp* labels, intp n_points, intp n_clusters
) noexcept nogil
cdef void settle_ledger(
    Team* team, const Source* source, Ledger* ledger, const intp* labels, Groups clusters,
    intp n_clusters, const char* wanted,
) noexcept nogil
