"""Distances between sparse rows.

Each is the two rows' own totals less what they share, so only shared features are visited: a tile
indexes its shorter side by feature and streams the other past it. Where the subtraction would
cancel, the pair is merged feature by feature instead.
"""

from libc.math cimport fabs, log, sqrt
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy, memset

from cymedoids._core.runtime.platform cimport ceil_div, intp, round_up
from cymedoids._core.runtime.team cimport ROW_BUFFER, Worker, scratch
from cymedoids._core.runtime.views cimport view, view_2d
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport (
    BRAY_CURTIS,
    FLOAT64,
    JENSEN_SHANNON,
    ROOT_OF_SQUARES,
    TANIMOTO,
    UNIT_LENGTH,
    FeatureKernel,
    Metric,
    Picks,
    SparseIndex,
    part,
    pick,
    real_size,
    span,
    sums_absolutes,
)
from cymedoids._core.source.base cimport Source
from cymedoids._core.source.declarations cimport find_declaration
from cymedoids._core.source.handle cimport wrap_source
from cymedoids._core.source.making cimport computed_source

import numpy as np

cdef enum:
    BATCH = 16       # streamed rows that are written out together
    FULL_SHARE = 8   # a feature in one of this many lanes is stored in all, to be vectorized


cdef struct Rows:
    intp count
    const intp* starts
    const int32_t* features  # ascending within a row
    const double* values
    const double* totals     # each row's distance from zero, before any root

cdef struct Job:
    Rows points
    Rows candidates
    intp n_features
    intp longest_row
    FeatureKernel kernel
    double output_scale

cdef struct Workspace:
    SparseIndex index
    intp n_slots
    intp most_slots
    intp most_entries
    uint32_t* slot_of  # by feature, and never cleared: it counts only if `feature_of` agrees
    int32_t* feature_of
    intp* starts
    intp* cursors
    int32_t* lanes
    double* values
    double* totals
    int32_t* hit_slots
    double* hit_values
    double* sums


cdef inline const int32_t[::1] features_of(const Rows* rows, intp row) noexcept nogil:
    cdef const intp[::1] starts = view(rows.starts, rows.count + 1)
    return view(rows.features + starts[row], starts[row + 1] - starts[row])


cdef inline const double[::1] values_of(const Rows* rows, intp row) noexcept nogil:
    return view(rows.values + rows.starts[row], rows.starts[row + 1] - rows.starts[row])


cdef inline void* carve(char* base, intp* used, intp size) noexcept nogil:
    used[0] += round_up(size, 64)
    return NULL if base == NULL else base + used[0] - round_up(size, 64)


cdef intp lay_out(
    Workspace* w, char* base, const Job* job, intp n_lanes, intp n_entries
) noexcept nogil:
    """Share out the memory at `base`, and return how much it takes."""
    cdef intp used = 0, n_slots = min(n_entries, job.n_features) + 1
    cdef intp room = min(FULL_SHARE * n_entries, n_slots * n_lanes)
    w.most_slots, w.most_entries = n_slots, room
    w.slot_of = <uint32_t*>carve(base, &used, job.n_features * 4)
    w.feature_of = <int32_t*>carve(base, &used, n_slots * 4)
    w.starts = <intp*>carve(base, &used, n_slots * sizeof(intp))
    w.cursors = <intp*>carve(base, &used, n_slots * sizeof(intp))
    w.totals = <double*>carve(base, &used, n_lanes * 8)
    w.hit_slots = <int32_t*>carve(base, &used, job.longest_row * 4)
    w.hit_values = <double*>carve(base, &used, job.longest_row * 8)
    w.sums = <double*>carve(base, &used, BATCH * round_up(n_lanes, 8) * 8)
    w.lanes = <int32_t*>carve(base, &used, room * 4)
    w.values = <double*>carve(base, &used, room * 8)
    w.index = SparseIndex(n_lanes, w.starts, w.lanes, w.values, w.totals)
    return used


cdef inline uint32_t slot_or_spare(const Workspace* w, int32_t feature) noexcept nogil:
    """The feature's slot, or `n_slots`. Hits are unpredictable, so there is no branch."""
    cdef uint32_t spare = <uint32_t>w.n_slots, slot = min(w.slot_of[feature], spare)
    return slot + (spare - slot) * (w.feature_of[slot] != feature)


cdef void build_index(Workspace* w, const Rows* rows, Picks picks) noexcept nogil:
    cdef intp[::1] starts = view(w.starts, w.most_slots), cursors = view(w.cursors, w.most_slots)
    cdef double[::1] entry_values = view(w.values, w.most_entries)
    cdef int32_t[::1] entry_lanes = view(w.lanes, w.most_entries)
    cdef const int32_t[::1] features
    cdef const double[::1] values
    cdef intp lane, e, slot, count, position = 0
    cdef bint full
    w.n_slots, cursors[0] = 0, 0
    for lane in range(picks.count):
        features = features_of(rows, pick(picks, lane))
        w.totals[lane] = rows.totals[pick(picks, lane)]
        for e in range(features.shape[0]):
            slot = slot_or_spare(w, features[e])
            w.slot_of[features[e]], w.feature_of[slot] = <uint32_t>slot, features[e]
            cursors[slot] += 1
            w.n_slots += slot == w.n_slots
            cursors[w.n_slots] = 0
    for slot in range(w.n_slots):
        count = cursors[slot]
        starts[slot] = cursors[slot] = position
        if count * FULL_SHARE >= picks.count:
            count = picks.count
            memset(&entry_values[position], 0, count * sizeof(double))
        position += count
    starts[w.n_slots] = position
    for lane in range(picks.count):
        features = features_of(rows, pick(picks, lane))
        values = values_of(rows, pick(picks, lane))
        for e in range(features.shape[0]):
            slot = w.slot_of[features[e]]
            full = starts[slot + 1] - starts[slot] == picks.count
            position = cursors[slot] + lane * full
            cursors[slot] += not full
            entry_lanes[position], entry_values[position] = <int32_t>lane, values[e]


cdef intp find_hits(Workspace* w, const Rows* rows, intp row) noexcept nogil:
    """List the row's entries whose features are in the index."""
    cdef const int32_t[::1] features = features_of(rows, row)
    cdef const double[::1] values = values_of(rows, row)
    cdef intp e, count = 0
    cdef uint32_t slot
    for e in range(features.shape[0]):
        slot = slot_or_spare(w, features[e])
        w.hit_slots[count], w.hit_values[count] = <int32_t>slot, values[e]
        count += slot != w.n_slots
    return count


cdef inline double term(FeatureKernel kernel, double x, double y) noexcept nogil:
    if kernel != JENSEN_SHANNON:
        return fabs(x - y) if sums_absolutes(kernel) else (x - y) * (x - y)
    cdef double low = min(x, y), high = max(x, y), mean = (x + y) / 2
    return 0.5 * ((low * log(low / mean) if low else 0) + (high * log(high / mean) if high else 0))


cdef double merged(
    FeatureKernel kernel, const Rows* one, intp i, const Rows* other, intp j
) noexcept nogil:
    cdef const int32_t[::1] first = features_of(one, i), second = features_of(other, j)
    cdef const double[::1] x = values_of(one, i), y = values_of(other, j)
    cdef intp a = 0, b = 0
    cdef bint in_x, in_y
    cdef double total = 0
    while a < x.shape[0] or b < y.shape[0]:
        in_x = b == y.shape[0] or (a < x.shape[0] and first[a] <= second[b])
        in_y = a == x.shape[0] or (b < y.shape[0] and second[b] <= first[a])
        total += term(kernel, x[a] if in_x else 0, y[b] if in_y else 0)
        a, b = a + in_x, b + in_y
    if kernel == TANIMOTO:
        return 2 * total / (one.totals[i] + other.totals[j] + total)
    if kernel == BRAY_CURTIS:
        return total / (one.totals[i] + other.totals[j])
    return sqrt(max(total, 0)) if kernel == ROOT_OF_SQUARES or kernel == JENSEN_SHANNON else total


cdef void sparse_tile(
    Worker* worker, const Source* source, Picks points, Picks candidates,
    void* out, intp out_stride,
) noexcept nogil:
    cdef const Job* job = <const Job*>source.context
    cdef bint across = points.count < candidates.count  # the points are the lanes
    cdef Picks lanes = points if across else candidates, stream = candidates if across else points
    cdef const Rows* indexed = &job.points if across != source.flipped else &job.candidates
    cdef const Rows* streamed = &job.candidates if across != source.flipped else &job.points
    cdef const char* lines[BATCH]
    cdef intp lane, b, r, row, n_entries = 0, size = real_size(source.single)
    cdef Picks batch
    cdef Workspace w
    for lane in range(lanes.count):
        n_entries += features_of(indexed, pick(lanes, lane)).shape[0]
    cdef void* base = scratch(worker, ROW_BUFFER, lay_out(&w, NULL, job, lanes.count, n_entries))
    if base == NULL:
        return
    lay_out(&w, <char*>base, job, lanes.count, n_entries)
    cdef double[:, ::1] sums = view_2d(w.sums, BATCH, round_up(lanes.count, 8))
    build_index(&w, indexed, lanes)

    for b in range(ceil_div(stream.count, BATCH)):
        batch = part(stream, b * BATCH, BATCH)
        for r in range(batch.count):
            row, lines[r] = pick(batch, r), <const char*>&sums[r, 0]
            if kernels.sparse_distances(
                job.kernel, &w.index, w.hit_slots, w.hit_values, find_hits(&w, streamed, row),
                streamed.totals[row], job.output_scale, &sums[r, 0],
            ):
                for lane in range(lanes.count):
                    if sums[r, lane] < 0:
                        sums[r, lane] = job.output_scale * merged(
                            job.kernel, streamed, row, indexed, pick(lanes, lane)
                        )
        kernels.copy_lines(
            lines, batch.count, FLOAT64, sizeof(double), span(0, lanes.count), across,
            source.single, <char*>out + b * BATCH * size * (1 if across else out_stride),
            out_stride,
        )


cdef class SparseData:
    """Holds a job, and the arrays that it points into."""

    cdef Job job
    cdef list owners

    cdef Rows describe(
        self, const intp[::1] starts, const int32_t[::1] features, const double[::1] values
    ) except *:
        cdef double[::1] totals = np.zeros(starts.shape[0] - 1)
        cdef bint is_share = self.job.kernel == JENSEN_SHANNON
        cdef intp row, e
        for row in range(totals.shape[0]):
            self.job.longest_row = max(self.job.longest_row, starts[row + 1] - starts[row])
            for e in range(starts[row], starts[row + 1]):
                totals[row] += values[e] if is_share else term(self.job.kernel, values[e], 0)
        self.owners.append((starts, features, values, totals))
        if values.shape[0] == 0:
            return Rows(totals.shape[0], &starts[0], NULL, NULL, &totals[0])
        return Rows(totals.shape[0], &starts[0], &features[0], &values[0], &totals[0])


def sparse_distances(
    points, candidates, intp n_features, str metric, double output_scale, bint single
):
    """Rows are canonical CSR, as (starts, features, values); for bits, the values are 1."""
    cdef SparseData data = SparseData()
    cdef bint same_points = candidates is None
    data.owners = []
    data.job.n_features, data.job.kernel = n_features, find_declaration(metric.encode()).kernel
    data.job.output_scale = output_scale
    data.job.points = data.job.candidates = data.describe(points[0], points[1], points[2])
    if same_points:
        candidates = points
    else:
        data.job.candidates = data.describe(candidates[0], candidates[1], candidates[2])
    cdef intp n_points = len(points[0]) - 1
    cdef Source source = computed_source(
        sparse_tile, &data.job, n_points, len(candidates[0]) - 1, same_points,
        1 + 0.03 * len(points[2]) / n_points,
    )
    source.single, source.symmetric = single, same_points
    source.checked = output_scale <= 1  # or else the distances may be too large
    return wrap_source(source, [data])


def unit_rows(const intp[::1] starts, const double[::1] values):
    """The values with each row scaled to length 1, and which rows are zero."""
    cdef intp n_rows = starts.shape[0] - 1, row, first
    # Encoding writes the zero flag just past a row, where the next row is then copied.
    scaled, zero = np.empty(values.shape[0] + 1), np.ones(n_rows, np.uint8)
    cdef double[::1] out = scaled
    cdef unsigned char[::1] is_zero = zero
    cdef Metric metric
    metric.encoding, metric.input_scale = UNIT_LENGTH, 1
    with nogil:
        for row in range(n_rows):
            first, metric.n_features = starts[row], starts[row + 1] - starts[row]
            if metric.n_features:
                memcpy(&out[first], &values[first], metric.n_features * sizeof(double))
                kernels.encode(&metric, &out[first])
                is_zero[row] = out[starts[row + 1]] != 0
    return scaled[: starts[n_rows]], zero.view(bool)
