from cymedoids._core.runtime.ordering cimport Ranked
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport flag

# The points' clusters, for given medoids.
cdef struct Allotment:
    intp n_points
    intp n_clusters
    double* costs           # [point, cluster], times the point's weight
    const double* demands
    flag* pinned            # by point: it is a medoid, and stays in its cluster
    double least
    double* most            # by cluster
    double* prices          # by cluster, for a unit of demand: the limits' dual values
    double* loads           # by cluster
    intp* labels
    double work             # nominal nanoseconds so far

cdef struct Piece:
    intp point
    intp cluster     # NONE while it is unused
    double amount
    double per_unit  # 1 / the point's demand
    intp place       # in the cluster's roster
    intp next_unused
    intp sibling     # a ring of the point's pieces

# A cluster's pieces that may move.
cdef struct Roster:
    intp* numbers
    intp count
    intp room

# From one cluster to another. Every piece whose toll is below the horizon is among the movers.
cdef struct Route:
    double horizon
    intp n_movers

# Working memory. Node `n_clusters` is the sink, which takes each cluster's quota.
cdef struct Network:
    Allotment* allotment
    intp n_nodes
    Piece* pieces
    intp n_pieces
    intp first_unused
    Roster* rosters     # by cluster
    double* tolls       # [from, to]: at most the least extra cost of moving a unit of demand
    Route* routes       # [from, to]
    Ranked* movers      # [from, to, depth]: heaps of tolls and pieces, some of which may have left
    intp depth
    Ranked* ranking     # room for all the pieces
    double* quotas      # by cluster: the load that its price and its limits call for
    double* excess      # by node
    double sliver       # an amount that is only rounding

    # Dijkstra's algorithm, by node
    double* frontier    # the distance so far; infinite once it is settled
    double* tariffs     # the price; infinite once it is settled
    double* offsets     # of a settled node: its distance less its price
    intp* parents
    intp* settled       # in order

cdef Network open_network(Team* team, Allotment* allotment, bint unit) noexcept nogil
cdef double transport(Team* team, Network* network) noexcept nogil
