from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef void silhouette(
    Team* team, Source* source, const intp* labels, intp n_clusters, double* out
) noexcept nogil


cdef inline double mean_within(double total, double cluster_weight, double weight) noexcept nogil:
    """The silhouette's a, or -1 for a singleton. A weight of 3 is the point and two copies."""
    cdef double others = cluster_weight - min(weight, 1.0)
    return total / others if others > 0 else -1


cdef inline double silhouette_value(double within, double nearest_other) noexcept nogil:
    cdef double larger = max(within, nearest_other)
    return (nearest_other - within) / larger if within >= 0 and larger > 0 else 0
