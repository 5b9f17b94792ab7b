# The frequent patterns that have been found, as a tree: each extends its parent by one interval.

cdef struct Node:
    Py_ssize_t parent           # the pattern that this one extends, or -1
    int32_t attribute, low, high
    double support


class TooManyPatterns(ValueError):
    pass


cdef void* allocate(void* old, size_t size) except NULL nogil:
    cdef void* memory = realloc(old, size + 1)
    if memory == NULL:
        with gil:
            raise MemoryError("mining ran out of memory; raise min_support or resolution")
    return memory


@cython.final
cdef class Findings:
    cdef Node* nodes
    cdef Py_ssize_t n_nodes, capacity, max_patterns

    def __cinit__(self, Py_ssize_t max_patterns):
        self.max_patterns = max_patterns

    def __dealloc__(self):
        free(self.nodes)

    cdef int record(self, Node node) except -1 nogil:
        if self.n_nodes == self.max_patterns:
            with gil:
                raise TooManyPatterns
        if self.n_nodes == self.capacity:
            self.capacity = 2 * self.capacity + 1024
            self.nodes = <Node*> allocate(self.nodes, self.capacity * sizeof(Node))
        self.nodes[self.n_nodes] = node
        self.n_nodes += 1
        return 0

    cdef tuple as_arrays(self, const Attribute* attributes, const Py_ssize_t[::1] columns):
        cdef Py_ssize_t row, index
        cdef Node node
        supports = np.empty(self.n_nodes)
        cdef double[::1] support = supports
        for index in range(self.n_nodes):
            support[index] = self.nodes[index].support
        strongest_first = np.argsort(-supports, kind="stable")
        lows, highs = np.full((2, self.n_nodes, columns.shape[0]), np.nan)
        cdef const Py_ssize_t[::1] order = strongest_first
        cdef double[:, ::1] low = lows, high = highs
        for row in range(self.n_nodes):
            index = order[row]
            while index >= 0:
                node = self.nodes[index]
                low[row, columns[node.attribute]] = attributes[node.attribute].ends[node.low]
                high[row, columns[node.attribute]] = attributes[node.attribute].ends[node.high]
                index = node.parent
        return lows, highs, supports[strongest_first]
