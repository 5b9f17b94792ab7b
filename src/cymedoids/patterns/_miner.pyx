"""Depth-first search for frequent interval patterns.

A pattern grows by one later attribute at a time. It carries the transactions that contain it,
each weighted by the pattern's probability there, and one sweep over an attribute then gives the
support of the pattern joined with every interval of that attribute.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport erf, sqrt
from libc.stdint cimport int32_t
from libc.stdlib cimport free, realloc
from libc.string cimport memset

import numpy as np

cdef enum:
    STEPS_BETWEEN_POLLS = 1 << 20
    # Unrounded readings give long runs of near-equal patterns, which are ruled out together.
    SHORTEST_RUN = 16
    LONGEST_RUN = 128
    TRIAL = -2  # as a parent: record nothing

# Under the normal density an interval reaches three standard deviations to either side.
cdef double ERF_REACH = 3 / sqrt(2)
cdef double ERF_SCALE = 0.5 / erf(ERF_REACH)


cdef struct Attribute:
    const double* ends          # the distinct interval ends, ascending
    Py_ssize_t n_ends
    # A span is a distinct interval, as two positions in `ends`. Spans are sorted by their low
    # end. The last one is empty, and stands for a missing attribute or one without length.
    const int32_t* span_low
    const int32_t* span_high
    Py_ssize_t n_spans
    const int32_t* span_of      # for each transaction
    double* inverse_length      # for each span


cdef struct Node:
    Py_ssize_t parent           # the pattern that this one extends, or -1
    int32_t attribute, low, high
    double support


cdef struct Cover:
    # The transactions that contain a pattern.
    int32_t* rows
    double* probability
    Py_ssize_t size


cdef struct Window:
    int32_t low, high


class TooManyPatterns(Exception):
    pass


cdef inline double normal_cdf(
    const Attribute* attribute, Py_ssize_t span, Py_ssize_t end
) noexcept nogil:
    """The distribution function inside a span, up to a constant."""
    cdef double offset = attribute.ends[end] - attribute.ends[attribute.span_low[span]]
    return ERF_SCALE * erf(ERF_REACH * (2 * offset * attribute.inverse_length[span] - 1))


cdef void* allocate(void* old, size_t size) except NULL nogil:
    cdef void* memory = realloc(old, size + 1)
    if memory == NULL:
        with gil:
            raise MemoryError("mining ran out of memory; raise min_support or resolution")
    return memory


@cython.final
cdef class Miner:
    cdef list arrays  # keeps what `attributes` points into alive
    cdef Attribute* attributes
    cdef Node* nodes
    cdef Py_ssize_t n_attributes, n_nodes, capacity, max_patterns, steps
    cdef double threshold
    cdef bint normal
    cdef double[::1] by_span, by_high, by_end

    def __cinit__(self, list columns, double threshold, bint normal, Py_ssize_t max_patterns):
        cdef const double[::1] ends
        cdef const int32_t[::1] span_low, span_high, span_of
        cdef double[::1] inverse_length
        cdef Py_ssize_t a, span
        self.threshold, self.normal, self.max_patterns = threshold, normal, max_patterns
        self.n_attributes = len(columns)
        self.attributes = <Attribute*> allocate(NULL, len(columns) * sizeof(Attribute))
        self.arrays = [columns]
        for a, (ends, span_low, span_high, span_of) in enumerate(columns):
            inverse_length = np.zeros(span_low.shape[0])
            for span in range(span_low.shape[0] - 1):
                inverse_length[span] = 1 / (ends[span_high[span]] - ends[span_low[span]])
            self.arrays.append(inverse_length)
            self.attributes[a] = Attribute(
                &ends[0], ends.shape[0], &span_low[0], &span_high[0], span_low.shape[0],
                &span_of[0], &inverse_length[0],
            )
        longest = max([max(len(column[0]), len(column[1])) for column in columns])
        self.by_span, self.by_high, self.by_end = np.zeros((3, longest))

    def __dealloc__(self):
        free(self.attributes)
        free(self.nodes)

    cdef inline int count_steps(self, Py_ssize_t steps) except -1 nogil:
        self.steps += steps
        if self.steps > STEPS_BETWEEN_POLLS:
            self.steps = 0
            with gil:
                PyErr_CheckSignals()
        return 0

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

    cdef int supports_from(
        self, const Attribute* attribute, Py_ssize_t low, Py_ssize_t top, Py_ssize_t n_begun
    ) except -1 nogil:
        """Put the support of each interval [low, high], up to `top`, into `by_end[high]`."""
        cdef double* support = &self.by_end[0]
        cdef Py_ssize_t high, span
        cdef double density = 0, below = 0
        if not self.normal:
            for high in range(top, low, -1):
                density += self.by_high[high]
                support[high] = density * (attribute.ends[high] - attribute.ends[low])
            return self.count_steps(top - low)
        memset(support + low, 0, (top - low + 1) * sizeof(double))
        for span in range(n_begun):
            high = min(attribute.span_high[span], top)
            if self.by_span[span] > 0 and high > low:
                support[high] += self.by_span[span] * normal_cdf(attribute, span, low)
        for high in range(top, low, -1):
            below += support[high]
            support[high] = self.by_high[high] - below
        return self.count_steps(8 * n_begun + top - low)

    cdef inline int begin_span(
        self, const Attribute* attribute, Py_ssize_t span, Window window
    ) except -1 nogil:
        """Add to `by_high` the span's density at its high end, or its distribution function."""
        cdef Py_ssize_t end, low = max(attribute.span_low[span], window.low)
        cdef Py_ssize_t high = min(attribute.span_high[span], window.high)
        if not self.normal:
            self.by_high[high] += self.by_span[span] * attribute.inverse_length[span]
            return 0
        for end in range(low + 1, high + 1):
            self.by_high[end] += self.by_span[span] * normal_cdf(attribute, span, end)
        return self.count_steps(8 * (high - low))

    cdef Window crowded_window(self, const Attribute* attribute) noexcept nogil:
        """The ends between which the weight in `by_span` is piled high enough to be frequent."""
        cdef double* change = &self.by_end[0]
        cdef Window window = Window(<int32_t> attribute.n_ends, 0)
        cdef double weight = 0
        cdef int32_t span, end
        memset(change, 0, attribute.n_ends * sizeof(double))
        for span in range(attribute.n_spans - 1):
            change[attribute.span_low[span]] += self.by_span[span]
            change[attribute.span_high[span]] -= self.by_span[span]
        for end in range(attribute.n_ends - 1):
            weight += change[end]
            if weight > 0.999 * self.threshold - 1e-9:  # with room for the running sum's error
                window = Window(min(window.low, end), end + 1)
        return window

    cdef int sweep(self, Py_ssize_t parent, const Cover* cover, int32_t a) except -1 nogil:
        """Record each frequent pattern that is `parent` plus an interval of attribute `a`.

        Returns whether there is any.
        """
        cdef const Attribute* attribute = &self.attributes[a]
        cdef double* by_span = &self.by_span[0]
        cdef Py_ssize_t i, span = 0, n_before = self.n_nodes
        cdef int32_t low, high, top = 0
        # Moving the low end up raises a support by no more than the transactions that begin
        # there, so most low ends are passed over.
        cdef double bound = 0
        memset(by_span, 0, attribute.n_spans * sizeof(double))
        memset(&self.by_high[0], 0, attribute.n_ends * sizeof(double))
        for i in range(cover.size):
            by_span[attribute.span_of[cover.rows[i]]] += cover.probability[i]
        cdef Window window = self.crowded_window(attribute)
        for low in range(window.low, window.high):
            while span < attribute.n_spans - 1 and attribute.span_low[span] <= low:
                if by_span[span] > 0 and attribute.span_high[span] > low:
                    self.begin_span(attribute, span, window)
                    bound += by_span[span]
                    top = max(top, min(attribute.span_high[span], window.high))
                span += 1
            if bound <= self.threshold or top <= low:
                continue
            self.supports_from(attribute, low, top, span)
            bound = 0
            for high in range(low + 1, top + 1):
                bound = max(bound, self.by_end[high])
                if self.by_end[high] > self.threshold:
                    if parent == TRIAL:
                        return True
                    self.record(Node(parent, a, low, high, self.by_end[high]))
        self.count_steps(cover.size + attribute.n_spans + attribute.n_ends)
        return self.n_nodes > n_before

    cdef void narrow(
        self, const Cover* cover, Node node, int32_t reach, Cover* narrowed
    ) noexcept nogil:
        """Keep the transactions that contain the node's interval too.

        Their probabilities are those of that interval with its high end moved up to `reach`.
        """
        cdef const Attribute* attribute = &self.attributes[node.attribute]
        cdef double length = attribute.ends[reach] - attribute.ends[node.low]
        cdef double* share = &self.by_span[0]
        cdef int32_t* rows = narrowed.rows
        cdef double* probability = narrowed.probability
        cdef Py_ssize_t i, span, size = 0
        for span in range(attribute.n_spans):
            share[span] = (length * attribute.inverse_length[span]) * (
                (attribute.span_low[span] <= node.low) & (attribute.span_high[span] >= node.high)
            )
        if self.normal:
            for span in range(attribute.n_spans):
                if share[span] > 0:
                    share[span] = (
                        normal_cdf(attribute, span, reach)
                        - normal_cdf(attribute, span, node.low)
                    )
        # Write first and advance afterwards: a branch here could not be predicted.
        for i in range(cover.size):
            span = attribute.span_of[cover.rows[i]]
            rows[size] = cover.rows[i]
            probability[size] = cover.probability[i] * share[span]
            size += share[span] > 0
        narrowed.size = size

    cdef Py_ssize_t end_of_run(self, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        """The end of the run of siblings that differ from `first` in the high end alone."""
        cdef Py_ssize_t stop = first + 1
        while (
            stop < min(last, first + LONGEST_RUN)
            and self.nodes[stop].attribute == self.nodes[first].attribute
            and self.nodes[stop].low == self.nodes[first].low
        ):
            stop += 1
        return stop

    cdef int run_may_grow(
        self, const Cover* cover, Py_ssize_t first, Py_ssize_t stop, const int32_t* candidates,
        Py_ssize_t n_candidates, Cover* scratch,
    ) except -1 nogil:
        """False if no pattern of a run can be extended.

        The narrowest one's transactions with the widest one's probabilities bound them all.
        """
        cdef Py_ssize_t i
        if stop - first < SHORTEST_RUN:
            return True
        self.narrow(cover, self.nodes[first], self.nodes[stop - 1].high, scratch)
        for i in range(n_candidates):
            if self.sweep(TRIAL, scratch, candidates[i]):
                return True
        return False

    cdef int extend(
        self, Py_ssize_t parent, const Cover* cover, const int32_t* candidates,
        Py_ssize_t n_candidates, int depth,
    ) except -1 nogil:
        """Record every frequent pattern that is `parent` plus some of the candidate attributes."""
        cdef Py_ssize_t first = self.n_nodes, last, stop, node, i
        cdef Py_ssize_t n_fruitful = 0, position = 0, n_later
        cdef Cover narrowed
        cdef int32_t* fruitful
        cdef int32_t* later
        if depth > 62 or (<long long> 1 << depth) - 1 > self.max_patterns:
            with gil:  # every part of a frequent pattern is frequent
                raise TooManyPatterns
        narrowed.probability = <double*> allocate(
            NULL, cover.size * (sizeof(double) + sizeof(int32_t)) + n_candidates * sizeof(int32_t)
        )
        narrowed.rows = <int32_t*> (narrowed.probability + cover.size)
        fruitful = narrowed.rows + cover.size
        try:
            # An attribute that cannot extend this pattern cannot extend a longer one either.
            for i in range(n_candidates):
                if self.sweep(parent, cover, candidates[i]):
                    fruitful[n_fruitful] = candidates[i]
                    n_fruitful += 1
            last = self.n_nodes
            while first < last:
                position += self.nodes[first].attribute != fruitful[position]
                later, n_later = fruitful + position + 1, n_fruitful - position - 1
                if n_later == 0:
                    break
                stop = self.end_of_run(first, last)
                if self.run_may_grow(cover, first, stop, later, n_later, &narrowed):
                    for node in range(first, stop):
                        self.narrow(cover, self.nodes[node], self.nodes[node].high, &narrowed)
                        self.count_steps(cover.size)
                        self.extend(node, &narrowed, later, n_later, depth + 1)
                first = stop
        finally:
            free(narrowed.probability)
        return 0

    def search(self, Py_ssize_t n_transactions):
        """The low ends, high ends and supports of the frequent patterns, strongest first."""
        cdef int32_t[::1] rows = np.arange(n_transactions, dtype=np.int32)
        cdef int32_t[::1] candidates = np.arange(self.n_attributes, dtype=np.int32)
        cdef double[::1] certain = np.ones(n_transactions)
        cdef Cover everything = Cover(&rows[0], &certain[0], n_transactions)
        cdef Py_ssize_t row, index
        cdef Node node
        with nogil:
            self.extend(-1, &everything, &candidates[0], self.n_attributes, 0)

        supports = np.empty(self.n_nodes)
        cdef double[::1] support = supports
        for index in range(self.n_nodes):
            support[index] = self.nodes[index].support
        strongest_first = np.argsort(-supports, kind="stable")
        lows, highs = np.full((2, self.n_nodes, self.n_attributes), np.nan)
        cdef const Py_ssize_t[::1] order = strongest_first
        cdef double[:, ::1] low = lows, high = highs
        for row in range(self.n_nodes):
            index = order[row]
            while index >= 0:
                node = self.nodes[index]
                low[row, node.attribute] = self.attributes[node.attribute].ends[node.low]
                high[row, node.attribute] = self.attributes[node.attribute].ends[node.high]
                index = node.parent
        return lows, highs, supports[strongest_first]
