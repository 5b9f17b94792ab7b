# The one source of the kernels. The including module supplies BLOCK_ROWS and the primitives that
# compilers do not find by themselves: `mask_at_most`, `count_bits` and `transpose_square`.
#
# No lane depends on another, so these plain loops vectorize without fast-math. Helpers are always
# inlined: a constant argument specializes them, and small local arrays become registers.

from cpython.pycapsule cimport PyCapsule_New
from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, M_LN2, M_LOG2E, M_PI, cos, fabs, sin, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport llabs
from libc.string cimport memcpy, memset

from cymedoids._core.runtime.platform cimport *  # no-cython-lint
from cymedoids._core.simd.table cimport *  # no-cython-lint

include "copying.pxi"
include "elementary.pxi"
include "checks.pxi"
include "sums.pxi"
include "selection.pxi"
include "columns.pxi"
include "encodings.pxi"
include "bit_ratios.pxi"
include "bits.pxi"
include "edits.pxi"
include "haversine.pxi"
include "minkowski.pxi"
include "warping.pxi"
include "patterns.pxi"
include "gower.pxi"
include "present.pxi"
include "divergence.pxi"
include "features.pxi"
include "sparse.pxi"

cdef Kernels table
table.copy_lines = copy_lines
table.all_within = all_within
table.largest_magnitude = largest_magnitude
table.encode = encode
table.floats_to_unit_length = floats_to_unit_length
table.pack_bits = pack_bits
table.sparse_distances = sparse_distances
table.feature_distances = feature_distances
table.bit_distances = bit_distances
table.edit_distances = edit_distances
table.accumulate = accumulate
table.sum_by_group = sum_by_group
table.select = select_at_most
table.select_in_pass = select_in_pass
table.fourth_bound = fourth_bound
table.eighth_bound = eighth_bound
table.first_smallest = first_smallest
table.lower_to = lower_to
table.rank_columns = rank_columns
table.costs_without = costs_without
table.sum_smaller = sum_smaller

capsule = PyCapsule_New(&table, "cymedoids.kernels", NULL)
