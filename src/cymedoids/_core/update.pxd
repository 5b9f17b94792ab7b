from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport flag
from cymedoids._core.source.base cimport Source

# Each point's total distance from the members of its cluster, kept from round to round.
cdef struct ClusterTotals:
    double* totals
    double* churn  # the magnitudes that a total has passed through since it was last summed afresh
    intp* labels   # the clusters for which the totals hold; -1 where there is none yet

cdef ClusterTotals open_totals(
    Team* team, const ClusterTotals* inherited, const intp[::1] labels, intp n_clusters
) noexcept nogil
cdef intp update_medoids(
    Team* team, const Source* source, const intp[::1] labels, intp[::1] medoids,
    flag[::1] open_to_change, ClusterTotals* kept=*,
) noexcept nogil
