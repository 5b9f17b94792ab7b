from libc.stdint cimport uint64_t

from cymedoids._core.runtime.ordering cimport Ranked
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team

# The rows whose key is below the limit. A row of some importance has the chance
# min(1, importance * limit) to be among them.
cdef struct Draw:
    Ranked* rows
    intp count
    double limit

# Where rows stand under some medoids. NULL weights are ones.
cdef struct Rows:
    intp count
    const double* weights
    const intp* labels
    const double* costs

cdef Draw draw(
    Team* team, Rows rows, intp first_row, intp size, double limit, uint64_t seed
) noexcept nogil
cdef void weigh_sample(
    Rows sample, double weight_limit, double cost_limit, const double* cluster_weights, intp k,
    double* out, double* claimed,
) noexcept nogil


cdef inline double row_weight(Rows rows, intp row) noexcept nogil:
    return 1.0 if rows.weights == NULL else rows.weights[row]
