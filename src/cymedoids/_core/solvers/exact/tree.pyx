"""The parts of the search that are still to be explored."""

from libc.string cimport memcpy

from cymedoids._core.runtime.team cimport allocate, release
from cymedoids._core.runtime.views cimport copy
from cymedoids._core.solvers.exact.relaxation cimport (
    CLOSED,
    FREE,
    OPEN,
    by_candidate,
    by_point,
    free_candidates,
)

cdef enum:
    FEWEST_NODES = 16
    MOST_NODES = 16384
    MOST_NODE_BYTES = 128 << 20


cdef void push(Tree* tree, const Relaxation* r) noexcept nogil:
    """Save a relaxation's state."""
    cdef float[::1] prices = by_point(r, <float*>allocate(tree.team, r.n_points, sizeof(float)))
    cdef int8_t[::1] status = by_candidate(r, <int8_t*>allocate(tree.team, r.n_candidates, 1))
    cdef Node* nodes = tree.nodes
    cdef intp i
    if tree.count == tree.capacity:
        nodes = <Node*>allocate(tree.team, 2 * tree.count + FEWEST_NODES, sizeof(Node))
    if nodes == NULL or prices.shape[0] == 0 or status.shape[0] == 0:
        return
    if nodes != tree.nodes:
        if tree.count:
            memcpy(nodes, tree.nodes, tree.count * sizeof(Node))
        release(tree.team, tree.nodes)
        tree.nodes, tree.capacity = nodes, 2 * tree.count + FEWEST_NODES
    for i in range(r.n_points):
        prices[i] = <float>(r.prices[i] / tree.unit)
    copy(status, by_candidate(r, r.status))
    nodes[tree.count] = Node(r.bound, r.depth, &prices[0], &status[0])
    tree.count += 1


cdef void pop(Tree* tree, Relaxation* r) noexcept nogil:
    """Load the node with the lowest bound; or the deepest, which keeps a full tree from growing."""
    cdef intp node_bytes = r.n_points * sizeof(float) + r.n_candidates, i, chosen = 0
    cdef bint full = tree.count >= min(<intp>MOST_NODES, <intp>MOST_NODE_BYTES // node_bytes)
    cdef Node* nodes = tree.nodes
    for i in range(tree.count):
        if nodes[i].depth > nodes[chosen].depth if full else nodes[i].bound < nodes[chosen].bound:
            chosen = i
    cdef Node node = nodes[chosen]
    tree.count -= 1
    nodes[chosen] = nodes[tree.count]
    r.bound, r.depth = node.bound, node.depth
    for i in range(r.n_points):
        r.prices[i] = min(node.prices[i] * tree.unit, r.lists.caps[i])
    copy(by_candidate(r, r.status), by_candidate(r, node.status))
    release(tree.team, node.prices)
    release(tree.team, node.status)


cdef void branch(Tree* tree, Relaxation* r) noexcept nogil:
    """Split on a candidate that is half in use and serves many points."""
    cdef const intp[::1] free = free_candidates(r)
    cdef intp p, chosen = free[0]
    cdef double usage, score, highest = 0
    for p in range(free.shape[0]):
        usage = r.usage[free[p]]
        score = usage * (1.001 - usage) * (1 + r.lists.lengths[free[p]])  # full use still counts
        if score > highest:
            chosen, highest = free[p], score
    r.depth += 1
    r.status[chosen] = OPEN
    push(tree, r)
    r.status[chosen] = CLOSED
    push(tree, r)
    r.status[chosen] = FREE
