cdef inline double hoped_removal_loss(double removal, double cluster_loss) noexcept nogil:
    """What a medoid's leaving costs at best, once a neighbour has moved to the middle of both."""
    cdef double saved_by_centring = 0.6  # at most, of a removal loss; measured on normal groups
    return removal - saved_by_centring * min(removal, cluster_loss)
