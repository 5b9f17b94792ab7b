# Expected supports: of a pattern joined with every interval of one attribute, in one sweep.

cdef enum:
    STEPS_BETWEEN_POLLS = 1 << 20
    TRIAL = -2  # as a parent: record nothing

# Under the normal density an interval reaches three standard deviations to either side.
cdef double ERF_REACH = 3 / sqrt(2)
cdef double ERF_SCALE = 0.5 / erf(ERF_REACH)


cdef struct Cover:
    # The transactions that contain a pattern.
    int32_t* rows
    double* probability
    Py_ssize_t size


cdef struct Window:
    int32_t low, high


cdef inline double normal_cdf(
    const Attribute* attribute, Py_ssize_t span, Py_ssize_t end
) noexcept nogil:
    """The distribution function inside a span, up to a constant."""
    cdef double offset = attribute.ends[end] - attribute.ends[attribute.span_low[span]]
    return ERF_SCALE * erf(ERF_REACH * (2 * offset * attribute.inverse_length[span] - 1))


@cython.final
cdef class Supports:
    cdef list arrays  # keeps what `attributes` points into alive
    cdef Attribute* attributes
    cdef Py_ssize_t n_attributes, steps
    cdef double threshold
    cdef bint normal
    cdef double[::1] by_span, by_high, by_end  # to work in

    def __cinit__(self, list columns, double threshold, bint normal):
        cdef const double[::1] ends
        cdef const int32_t[::1] span_low, span_high, span_of
        cdef double[::1] inverse_length
        cdef Py_ssize_t a, span
        self.threshold, self.normal = threshold, normal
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

    cdef inline int count_steps(self, Py_ssize_t steps) except -1 nogil:
        self.steps += steps
        if self.steps > STEPS_BETWEEN_POLLS:
            self.steps = 0
            with gil:
                PyErr_CheckSignals()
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

    cdef int sweep(
        self, const Cover* cover, int32_t a, Py_ssize_t parent, Findings found
    ) except -1 nogil:
        """Record each frequent pattern that is `parent` plus an interval of attribute `a`.

        Returns whether there is any.
        """
        cdef const Attribute* attribute = &self.attributes[a]
        cdef double* by_span = &self.by_span[0]
        cdef Py_ssize_t i, span = 0, n_before = found.n_nodes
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
                    found.record(Node(parent, a, low, high, self.by_end[high]))
        self.count_steps(cover.size + attribute.n_spans + attribute.n_ends)
        return found.n_nodes > n_before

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
