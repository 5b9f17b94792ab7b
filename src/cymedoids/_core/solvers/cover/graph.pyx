"""The graph of the pairs within a radius, for the points that have proved hard to cover."""

from cython.view cimport indirect_contiguous as by_row

from cymedoids._core.distance cimport Tile, open_panel
from cymedoids._core.runtime.platform cimport real
from cymedoids._core.runtime.team cimport TASK_BUFFER, allocate, release, scratch
from cymedoids._core.runtime.views cimport address, fill, new_counts
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport part
from cymedoids._core.tiles cimport Scan, plan_scan, scan_rows

cdef enum:
    # A link takes 16 bytes. These bound the memory of a search.
    MOST_LINKS = 24_000_000
    MOST_LINKS_A_POINT = 32
    FEWEST_CLIENTS_A_SCAN = 64
    SELECT_SLACK = 64  # the kernel may write this far past what it finds

cdef struct Loading:
    Links* links
    double reach


cdef Graph open_graph(Team* team, const Source* source, Picks sites) noexcept nogil:
    return Graph(
        source, sites, open_panel(team, source, sites),
        <Links*>allocate(team, source.n_points, sizeof(Links)), n_clients=0, n_links=0,
        starts=address(new_counts(team, sites.count + 2)), clients=NULL,
    )


cdef void link_rows(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Loading* loading = <Loading*>job
    cdef intp n_sites = distances.shape[1], row, count, link
    cdef int32_t[::1] near = view(
        <int32_t*>scratch(tile.worker, TASK_BUFFER, (n_sites + SELECT_SLACK) * sizeof(int32_t)),
        n_sites,
    )
    cdef double* costs
    cdef Links links
    if near.shape[0] == 0:
        return
    for row in range(distances.shape[0]):
        count = kernels.select(&distances[row, 0], real is float, n_sites, loading.reach, &near[0])
        costs = <double*>allocate(tile.worker.team, count, sizeof(double) + sizeof(int32_t))
        if costs == NULL:
            return
        links = Links(costs, <int32_t*>(costs + count), count, 0)
        for link in range(count):
            links.costs[link], links.sites[link] = distances[row, near[link]], near[link]
        loading.links[tile.first_row + row] = links


cdef void add_clients(Team* team, Graph* graph, Picks points, double reach) noexcept nogil:
    """Link the points to the sites within reach, while there is room. Then `set_radius`."""
    cdef intp most = max(<intp>MOST_LINKS, MOST_LINKS_A_POINT * graph.source.n_points)
    cdef intp n_added = 0, client
    cdef Loading loading
    cdef Picks batch
    cdef Scan scan
    while n_added < points.count and graph.n_links < most:
        batch = part(
            points, n_added,
            max(<intp>FEWEST_CLIENTS_A_SCAN, (most - graph.n_links) // graph.sites.count),
        )
        loading = Loading(graph.links + graph.n_clients, reach)
        scan = plan_scan(
            graph.source, batch, graph.sites, link_rows[float], link_rows[double], &loading
        )
        scan.panel = &graph.panel
        scan_rows(team, scan)
        if team.status:
            break
        for client in range(batch.count):
            graph.n_links += loading.links[client].count
        graph.n_clients += batch.count
        n_added += batch.count


cdef void put_nearest_first(Links* links, double radius) noexcept nogil:
    cdef double[::1] costs = view(links.costs, links.count)
    cdef int32_t[::1] sites = view(links.sites, links.count)
    cdef intp link, n_within = 0
    for link in range(links.count):
        if costs[link] <= radius:
            costs[link], costs[n_within] = costs[n_within], costs[link]
            sites[link], sites[n_within] = sites[n_within], sites[link]
            n_within += 1
    links.n_within = n_within


cdef void set_radius(Team* team, Graph* graph, double radius) noexcept nogil:
    """From now on a site covers the clients within this radius, which is within their reach."""
    cdef intp[::1] starts = view(graph.starts, graph.sites.count + 2)
    cdef int32_t[::1] sites, clients
    cdef intp client, link, site
    fill(starts, 0)
    for client in range(graph.n_clients):
        put_nearest_first(&graph.links[client], radius)
        sites = sites_of(graph, client)
        for link in range(sites.shape[0]):
            starts[sites[link] + 2] += 1
    for site in range(graph.sites.count):
        starts[site + 2] += starts[site + 1]
    release(team, graph.clients)
    graph.clients = <int32_t*>allocate(team, starts[graph.sites.count + 1], sizeof(int32_t))
    if graph.clients == NULL:
        return
    clients = view(graph.clients, starts[graph.sites.count + 1])
    for client in range(graph.n_clients):
        sites = sites_of(graph, client)
        for link in range(sites.shape[0]):
            clients[starts[sites[link] + 1]] = client
            starts[sites[link] + 1] += 1
