from libc.stdint cimport int32_t

from cymedoids._core.distance cimport Panel
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

# The sites near one client. Those within the graph's radius come first.
cdef struct Links:
    double* costs
    int32_t* sites
    int32_t count
    int32_t n_within

# Which sites cover which clients. Sites are some of the candidates, and clients some of the points.
cdef struct Graph:
    const Source* source
    Picks sites       # ascending
    Panel panel
    Links* links      # by client, in the order in which they came
    intp n_clients
    intp n_links
    intp* starts      # site s covers clients[starts[s]:starts[s + 1]]
    int32_t* clients

cdef Graph open_graph(Team* team, const Source* source, Picks sites) noexcept nogil
cdef void add_clients(Team* team, Graph* graph, Picks points, double reach) noexcept nogil
cdef void set_radius(Team* team, Graph* graph, double radius) noexcept nogil


cdef inline int32_t[::1] sites_of(const Graph* graph, intp client) noexcept nogil:
    return view(graph.links[client].sites, graph.links[client].n_within)


cdef inline int32_t[::1] clients_of(const Graph* graph, intp site) noexcept nogil:
    return view(graph.clients + graph.starts[site], graph.starts[site + 1] - graph.starts[site])
