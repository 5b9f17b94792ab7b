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
    # Unrounded readings give long runs of near-equal patterns, which are ruled out together.
    SHORTEST_RUN = 16
    LONGEST_RUN = 128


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


include "_miner_findings.pxi"
include "_miner_supports.pxi"


@cython.final
cdef class Miner:
    cdef Supports supports
    cdef Findings found
    cdef Py_ssize_t max_attributes

    def __cinit__(
        self, list columns, double threshold, bint normal, Py_ssize_t max_patterns,
        Py_ssize_t max_attributes,
    ):
        self.max_attributes = max_attributes
        self.supports, self.found = Supports(columns, threshold, normal), Findings(max_patterns)

    cdef Py_ssize_t end_of_run(self, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        """The end of the run of siblings that differ from `first` in the high end alone."""
        cdef Py_ssize_t stop = first + 1
        while (
            stop < min(last, first + LONGEST_RUN)
            and self.found.nodes[stop].attribute == self.found.nodes[first].attribute
            and self.found.nodes[stop].low == self.found.nodes[first].low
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
        cdef const Node* nodes = self.found.nodes
        self.supports.narrow(cover, nodes[first], nodes[stop - 1].high, scratch)
        for i in range(n_candidates):
            if self.supports.sweep(scratch, candidates[i], TRIAL, self.found):
                return True
        return False

    cdef int extend(
        self, Py_ssize_t parent, const Cover* cover, const int32_t* candidates,
        Py_ssize_t n_candidates, int depth,
    ) except -1 nogil:
        """Record every frequent pattern that is `parent` plus some of the candidate attributes."""
        cdef Py_ssize_t first = self.found.n_nodes, last, stop, node, i
        cdef Py_ssize_t n_fruitful = 0, position = 0, n_later
        cdef Cover narrowed
        cdef Node last_step
        cdef int32_t* fruitful
        cdef int32_t* later
        if depth > 62 or (<long long> 1 << depth) - 1 > self.found.max_patterns:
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
                if self.supports.sweep(cover, candidates[i], parent, self.found):
                    fruitful[n_fruitful] = candidates[i]
                    n_fruitful += 1
            if depth + 1 == self.max_attributes:
                return 0
            last = self.found.n_nodes
            while first < last:
                position += self.found.nodes[first].attribute != fruitful[position]
                later, n_later = fruitful + position + 1, n_fruitful - position - 1
                if n_later == 0:
                    break
                stop = self.end_of_run(first, last)
                if self.run_may_grow(cover, first, stop, later, n_later, &narrowed):
                    for node in range(first, stop):
                        last_step = self.found.nodes[node]
                        self.supports.narrow(cover, last_step, last_step.high, &narrowed)
                        self.supports.count_steps(cover.size)
                        self.extend(node, &narrowed, later, n_later, depth + 1)
                first = stop
        finally:
            free(narrowed.probability)
        return 0

    def search(self, Py_ssize_t n_transactions, const Py_ssize_t[::1] columns):
        """The low ends, high ends and supports of the frequent patterns, strongest first."""
        cdef Py_ssize_t n_attributes = self.supports.n_attributes
        cdef int32_t[::1] rows = np.arange(n_transactions, dtype=np.int32)
        cdef int32_t[::1] candidates = np.arange(n_attributes, dtype=np.int32)
        cdef double[::1] certain = np.ones(n_transactions)
        cdef Cover everything = Cover(&rows[0], &certain[0], n_transactions)
        with nogil:
            self.extend(-1, &everything, &candidates[0], n_attributes, 0)
        return self.found.as_arrays(self.supports.attributes, columns)
