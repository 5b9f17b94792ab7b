from libc.stdint cimport int8_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.exact.relaxation cimport Relaxation

cdef struct Node:
    double bound
    intp depth
    float* prices  # a warm start
    int8_t* status

cdef struct Tree:
    Team* team
    Node* nodes
    intp count
    intp capacity
    double unit  # prices are saved as multiples of this, so that they fit a float

cdef void branch(Tree* tree, Relaxation* r) noexcept nogil
cdef void pop(Tree* tree, Relaxation* r) noexcept nogil
