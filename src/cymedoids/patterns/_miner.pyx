"""Depth-first search for frequent interval patterns.

A pattern grows by one later attribute at a time. Its *cover* is the transactions that contain it,
each with the pattern's probability there. One sweep of the cover over an attribute gives the
support of the pattern joined with every interval of that attribute.

An attribute's *spans* are the distinct intervals that the transactions give it, as positions among
its sorted ends, in the order of their low ends. The last span is empty, and stands for a gap or for
an interval without length.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport erf, sqrt
from libc.stdint cimport int32_t

from cymedoids._core.runtime.platform cimport intp

import numpy as np

cdef enum:
    # Unrounded readings give long runs of near-equal patterns, which are ruled out together.
    SHORTEST_RUN = 16
    LONGEST_RUN = 128
    STEPS_BETWEEN_POLLS = 1 << 20
    STEPS_PER_ERF = 8
    FIRST_CAPACITY = 4096
    NO_PARENT = -1

# Under the normal density an interval reaches three standard deviations to either side.
cdef double ERF_REACH = 3 / sqrt(2)
cdef double ERF_SCALE = 0.5 / erf(ERF_REACH)


cdef struct Node:  # a frequent pattern: its parent with one more interval
    intp parent
    int32_t attribute
    int32_t low
    int32_t high
    double support

NODE = np.dtype(
    [("parent", np.intp), ("attribute", "i4"), ("low", "i4"), ("high", "i4"), ("support", "f8")],
    align=True,
)


class TooManyPatterns(ValueError):
    pass


def _padded(rows):
    table = np.zeros((len(rows), max(map(len, rows))), rows[0].dtype)
    for padded, row in zip(table, rows):
        padded[:len(row)] = row
    return table


@cython.final
cdef class Miner:
    cdef double threshold
    cdef bint normal
    cdef intp max_patterns, max_attributes, steps
    # By attribute, and then by end, by span or by transaction.
    cdef const intp[::1] n_ends, n_spans
    cdef const double[:, ::1] ends, inverse_length
    cdef const int32_t[:, ::1] span_low, span_high, span_of
    # By depth, which is the number of attributes in the pattern that is being extended.
    cdef intp[::1] cover_size
    cdef int32_t[:, ::1] cover_rows, extensions
    cdef double[:, ::1] cover_probability
    # For one sweep, by span and by end.
    cdef double[::1] span_weight, span_share, weight_change, begun, mass_below, support
    cdef Node[::1] nodes
    cdef intp n_nodes

    def __init__(self, attributes, threshold, normal, max_patterns, max_attributes):
        # An attribute is its ends, its spans' low and high ends, and each transaction's span.
        self.threshold, self.normal = threshold, normal
        self.max_patterns, self.max_attributes = max_patterns, max_attributes
        ends, low, high, span_of = zip(*attributes)
        self.n_ends, self.n_spans = np.intp([list(map(len, ends)), list(map(len, low))])
        self.ends, self.span_low, self.span_high, self.span_of = map(
            _padded, (ends, low, high, span_of)
        )
        self.inverse_length = _padded([
            np.append(1 / (at[stops[:len(stops) - 1]] - at[starts[:len(starts) - 1]]), 0)
            for at, starts, stops in zip(ends, low, high)
        ])
        self.span_weight, self.span_share = np.zeros((2, self.span_low.shape[1]))
        self.weight_change, self.begun = np.zeros((2, self.ends.shape[1]))
        self.mass_below, self.support = np.zeros((2, self.ends.shape[1]))
        self.nodes = np.empty(FIRST_CAPACITY, NODE)

        # Every part of a frequent pattern is frequent, so the limit on patterns bounds the depth.
        n_depths = min(len(ends), max_patterns.bit_length() + 1) + 1
        n_transactions = len(span_of[0])
        rows = np.empty((n_depths, n_transactions), np.int32)
        probability = np.empty((n_depths, n_transactions))
        extensions = np.empty((n_depths, len(ends)), np.int32)
        rows[0], probability[0], extensions[0] = np.arange(n_transactions), 1, range(len(ends))
        self.cover_rows, self.cover_probability, self.extensions = rows, probability, extensions
        self.cover_size = np.full(n_depths, n_transactions, np.intp)

    def search(self, const intp[::1] columns):
        """The low ends, high ends and supports of the frequent patterns, strongest first.

        Attribute a goes into column `columns[a]`.
        """
        cdef intp row, index
        cdef Node node
        with nogil:
            self.extend(NO_PARENT, 0, 0, columns.shape[0])
        supports = np.asarray(self.nodes)["support"][:self.n_nodes]
        cdef const intp[::1] order = np.argsort(-supports, kind="stable")
        lows, highs = np.full((2, self.n_nodes, columns.shape[0]), np.nan)
        cdef double[:, ::1] low = lows, high = highs
        for row in range(self.n_nodes):
            index = order[row]
            while index != NO_PARENT:
                node = self.nodes[index]
                low[row, columns[node.attribute]] = self.ends[node.attribute, node.low]
                high[row, columns[node.attribute]] = self.ends[node.attribute, node.high]
                index = node.parent
        return lows, highs, supports[order]

    cdef int extend(self, intp parent, intp depth, intp start, intp stop) except -1 nogil:
        """Record every frequent pattern that adds some of `extensions[depth, start:stop]`."""
        cdef intp first = self.n_nodes, n_fruitful = 0, later = 1, last, run_end, node, i
        if depth + 1 == self.cover_size.shape[0]:  # see `n_depths`
            raise TooManyPatterns
        # An attribute that cannot extend this pattern cannot extend a longer one either.
        for i in range(start, stop):
            if self.sweep(depth, self.extensions[depth, i], parent, record=True):
                self.extensions[depth + 1, n_fruitful] = self.extensions[depth, i]
                n_fruitful += 1
        if depth + 1 == self.max_attributes:
            return 0
        last = self.n_nodes
        while first < last:
            if self.nodes[first].attribute != self.extensions[depth + 1, later - 1]:
                later += 1
            if later == n_fruitful:
                break
            run_end = self.end_of_run(first, last)
            if self.run_may_grow(depth, first, run_end, later, n_fruitful):
                for node in range(first, run_end):
                    self.narrow(depth, self.nodes[node], self.nodes[node].high)
                    self.extend(node, depth + 1, later, n_fruitful)
            first = run_end
        return 0

    cdef intp end_of_run(self, intp first, intp last) noexcept nogil:
        """The end of the run of siblings that differ from `first` in the high end alone."""
        cdef intp stop = first + 1
        while (
            stop < min(last, first + LONGEST_RUN)
            and self.nodes[stop].attribute == self.nodes[first].attribute
            and self.nodes[stop].low == self.nodes[first].low
        ):
            stop += 1
        return stop

    cdef int run_may_grow(
        self, intp depth, intp first, intp run_end, intp start, intp stop
    ) except -1 nogil:
        """The narrowest pattern's cover, with the widest one's probabilities, bounds them all."""
        cdef intp i
        if run_end - first < SHORTEST_RUN:
            return True
        self.narrow(depth, self.nodes[first], self.nodes[run_end - 1].high)
        for i in range(start, stop):
            if self.sweep(depth + 1, self.extensions[depth + 1, i], NO_PARENT, record=False):
                return True
        return False

    cdef int narrow(self, intp depth, Node node, intp reach) except -1 nogil:
        """Make the next depth's cover of the transactions that contain the node's interval too.

        Their probabilities are those of that interval with its high end moved up to `reach`.
        """
        cdef intp a = node.attribute, size = 0, i, span
        cdef double length = self.ends[a, reach] - self.ends[a, node.low], share
        for span in range(self.n_spans[a]):
            self.span_share[span] = (length * self.inverse_length[a, span]) * (
                (self.span_low[a, span] <= node.low) & (self.span_high[a, span] >= node.high)
            )
        if self.normal:
            for span in range(self.n_spans[a]):
                if self.span_share[span] > 0:
                    self.span_share[span] = self.cdf(a, span, reach) - self.cdf(a, span, node.low)
        # Write first and advance afterwards: a branch here could not be predicted.
        for i in range(self.cover_size[depth]):
            share = self.span_share[self.span_of[a, self.cover_rows[depth, i]]]
            self.cover_rows[depth + 1, size] = self.cover_rows[depth, i]
            self.cover_probability[depth + 1, size] = self.cover_probability[depth, i] * share
            size += share > 0
        self.cover_size[depth + 1] = size
        return self.count_steps(self.cover_size[depth])

    cdef int sweep(self, intp depth, int32_t a, intp parent, bint record) except -1 nogil:
        """Whether `parent` with some interval of `a` is frequent. `record` keeps all such."""
        cdef intp i, span = 0, n_before = self.n_nodes
        cdef int32_t low, high, floor, ceiling, top = 0
        # Moving the low end up raises a support by no more than the transactions that begin
        # there, so most low ends are passed over.
        cdef double bound = 0
        for i in range(self.n_spans[a]):
            self.span_weight[i] = 0
        for i in range(self.n_ends[a]):
            self.begun[i] = self.weight_change[i] = 0
        for i in range(self.cover_size[depth]):
            self.span_weight[self.span_of[a, self.cover_rows[depth, i]]] += (
                self.cover_probability[depth, i]
            )
        floor, ceiling = self.crowded_ends(a)
        for low in range(floor, ceiling):
            while span < self.n_spans[a] - 1 and self.span_low[a, span] <= low:
                if self.span_weight[span] > 0 and self.span_high[a, span] > low:
                    high = min(self.span_high[a, span], ceiling)
                    self.begin_span(a, span, low, high)
                    bound += self.span_weight[span]
                    top = max(top, high)
                span += 1
            if bound <= self.threshold or top <= low:
                continue
            self.supports_from(a, low, top, span)
            bound = 0
            for high in range(low + 1, top + 1):
                bound = max(bound, self.support[high])
                if self.support[high] > self.threshold:
                    if not record:
                        return True
                    self.add(Node(parent, a, low, high, self.support[high]))
        self.count_steps(self.cover_size[depth] + self.n_spans[a] + self.n_ends[a])
        return self.n_nodes > n_before

    cdef (int32_t, int32_t) crowded_ends(self, intp a) noexcept nogil:
        """The ends between which the spans' weight is piled high enough to be frequent."""
        cdef double enough = 0.999 * self.threshold - 1e-9  # with room for the running sum's error
        cdef double weight = 0
        cdef int32_t span, end, floor = <int32_t>self.n_ends[a], ceiling = 0
        for span in range(self.n_spans[a] - 1):
            self.weight_change[self.span_low[a, span]] += self.span_weight[span]
            self.weight_change[self.span_high[a, span]] -= self.span_weight[span]
        for end in range(self.n_ends[a] - 1):
            weight += self.weight_change[end]
            if weight > enough:
                floor, ceiling = min(floor, end), end + 1
        return floor, ceiling

    cdef inline int begin_span(self, intp a, intp span, intp low, intp high) except -1 nogil:
        """Add to `begun` the span's density at its high end, or its distribution function."""
        cdef intp end
        if not self.normal:
            self.begun[high] += self.span_weight[span] * self.inverse_length[a, span]
            return 0
        for end in range(low + 1, high + 1):
            self.begun[end] += self.span_weight[span] * self.cdf(a, span, end)
        return self.count_steps(STEPS_PER_ERF * (high - low))

    cdef int supports_from(self, intp a, intp low, intp top, intp n_begun) except -1 nogil:
        """Put the support of each interval [low, high], up to `top`, into `support[high]`."""
        cdef intp high, span
        cdef double density = 0, below = 0
        if not self.normal:
            for high in range(top, low, -1):
                density += self.begun[high]
                self.support[high] = density * (self.ends[a, high] - self.ends[a, low])
            return self.count_steps(top - low)
        for high in range(low, top + 1):
            self.mass_below[high] = 0
        for span in range(n_begun):
            high = min(self.span_high[a, span], top)
            if self.span_weight[span] > 0 and high > low:
                self.mass_below[high] += self.span_weight[span] * self.cdf(a, span, low)
        for high in range(top, low, -1):
            below += self.mass_below[high]
            self.support[high] = self.begun[high] - below
        return self.count_steps(STEPS_PER_ERF * n_begun + top - low)

    cdef inline double cdf(self, intp a, intp span, intp end) noexcept nogil:
        """The normal distribution function inside a span, up to a constant."""
        cdef double offset = self.ends[a, end] - self.ends[a, self.span_low[a, span]]
        return ERF_SCALE * erf(ERF_REACH * (2 * offset * self.inverse_length[a, span] - 1))

    cdef inline int add(self, Node node) except -1 nogil:
        if self.n_nodes == self.max_patterns:
            raise TooManyPatterns
        if self.n_nodes == self.nodes.shape[0]:
            with gil:
                self.grow_nodes()
        self.nodes[self.n_nodes] = node
        self.n_nodes += 1
        return 0

    cdef grow_nodes(self):
        cdef Node[::1] nodes = np.empty(2 * self.n_nodes, NODE)
        nodes[:self.n_nodes] = self.nodes
        self.nodes = nodes

    cdef inline int count_steps(self, intp steps) except -1 nogil:
        self.steps += steps
        if self.steps > STEPS_BETWEEN_POLLS:
            self.steps = 0
            with gil:
                PyErr_CheckSignals()
        return 0
