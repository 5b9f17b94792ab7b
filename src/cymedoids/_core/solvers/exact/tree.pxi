# The parts of the search that are still to be explored.

cdef enum:
    MOST_NODES = 16384
    MOST_NODE_BYTES = 128 << 20

cdef struct Node:
    double bound
    intp depth
    float* prices  # a warm start, followed in the same block by the candidates' status

cdef struct Tree:
    Team* team
    Node* nodes
    intp count
    intp capacity
    double unit  # prices are saved as multiples of this, so that they fit a float


cdef inline intp node_bytes(const Relaxation* r) noexcept nogil:
    return r.n_points * sizeof(float) + r.n_candidates


cdef void push(Tree* tree, const Relaxation* r) noexcept nogil:
    """Save a relaxation's state."""
    cdef Node* grown
    cdef intp i
    if tree.count == tree.capacity:
        grown = <Node*>allocate(tree.team, 2 * tree.count + 16, sizeof(Node))
        if grown == NULL:
            return
        for i in range(tree.count):
            grown[i] = tree.nodes[i]
        release(tree.team, tree.nodes)
        tree.nodes, tree.capacity = grown, 2 * tree.count + 16
    cdef float* prices = <float*>allocate(tree.team, node_bytes(r), 1)
    if prices == NULL:
        return
    for i in range(r.n_points):
        prices[i] = <float>(r.prices[i] / tree.unit)
    memcpy(prices + r.n_points, r.status, r.n_candidates)
    tree.nodes[tree.count] = Node(r.bound, r.depth, prices)
    tree.count += 1


cdef void pop(Tree* tree, Relaxation* r) noexcept nogil:
    """Load the node with the lowest bound; or the deepest, which keeps a full tree from growing."""
    cdef bint full = tree.count >= min(<intp>MOST_NODES, <intp>MOST_NODE_BYTES // node_bytes(r))
    cdef Node* nodes = tree.nodes
    cdef intp i, chosen = 0
    for i in range(tree.count):
        if nodes[i].depth > nodes[chosen].depth if full else nodes[i].bound < nodes[chosen].bound:
            chosen = i
    cdef Node node = nodes[chosen]
    tree.count -= 1
    nodes[chosen] = nodes[tree.count]
    r.bound, r.depth = node.bound, node.depth
    for i in range(r.n_points):
        r.prices[i] = min(node.prices[i] * tree.unit, r.lists.cap[i])
    memcpy(r.status, node.prices + r.n_points, r.n_candidates)
    release(tree.team, node.prices)


cdef double lowest_bound(const Tree* tree) noexcept nogil:
    cdef double lowest = INFINITY
    cdef intp i
    for i in range(tree.count):
        lowest = min(lowest, tree.nodes[i].bound)
    return lowest


cdef void branch(Tree* tree, Relaxation* r) noexcept nogil:
    """Split on a candidate that is half in use and serves many points."""
    cdef intp position, j, chosen = r.order[r.n_open]
    cdef double score, highest = 0
    for position in range(r.n_open, r.n_ordered):
        j = r.order[position]
        score = r.usage[j] * (1.001 - r.usage[j]) * (1 + r.lists.lengths[j])
        if score > highest:
            chosen, highest = j, score
    r.depth += 1
    r.status[chosen] = OPEN
    push(tree, r)
    r.status[chosen] = CLOSED
    push(tree, r)
    r.status[chosen] = FREE
