from libc.stdint cimport int32_t, int64_t, uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.cover.graph cimport Graph

cdef struct Client:
    int64_t penalty   # for leaving it uncovered
    int32_t n_covers
    int32_t cover     # the XOR of the open sites that cover it: that site, if there is but one

cdef struct Site:
    int64_t loss      # of an open site: the penalties of the clients that it alone covers
    int64_t left      # what remains of that beside the newcomer who was weighed last
    int64_t weighing  # the number of that weighing
    int64_t free_at   # the first exchange that may open or close it
    intp slot         # of an open site: its place in `opened`

# Some open sites, and what they cover.
cdef struct Exchanges:
    const Graph* graph
    Client* clients
    Site* sites
    intp* opened      # the fixed ones first
    intp n_open
    intp n_fixed
    intp* uncovered
    intp* place       # of each uncovered client in that list
    intp n_uncovered
    int64_t n_exchanges
    int64_t n_weighings
    double work       # roughly, the links that were followed
    uint64_t seed

cdef Exchanges open_exchanges(
    Team* team, const Graph* graph, intp n_fixed, uint64_t seed
) noexcept nogil
cdef void recount(Exchanges* state) noexcept nogil
cdef void open_greedily(Team* team, Exchanges* state) noexcept nogil
cdef bint exchange_until_covered(Team* team, Exchanges* state, double most_work) noexcept nogil
cdef void close_sites(Team* team, Exchanges* state, double most_work) noexcept nogil
