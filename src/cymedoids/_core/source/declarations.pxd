from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.simd.table cimport MAX_PARAMETERS, Encoding, FeatureKernel

# The values that a metric's rows may hold. `domains.pyx` checks them.
cdef enum Domain:
    ANY_NUMBERS
    COUNTS          # not negative
    PLACES          # latitude and longitude
    PADDED_SERIES   # NaN pads a short one
    STATES          # codes from 0; NaN pads a short sequence
    GOWER_COLUMNS   # as the metric's table says

# What the numbers after a metric's declared parameters are.
cdef enum Table:
    NO_TABLE
    COLUMN_TYPES        # a GowerColumn and a weight for each column
    SUBSTITUTIONS       # a cost for each pair of states, or nothing
    VARIANCES           # these two are for `whitening.pyx`
    INVERSE_COVARIANCE

cdef struct Parameter:
    const char* name
    const char* rule  # what it must be, in words
    double default
    double low
    double high
    bint whole

# What the core reads of a declaration. `declare` says what each field means.
cdef struct Declaration:
    FeatureKernel kernel
    FeatureKernel bit_kernel
    Encoding encoding
    Domain domain
    Table table
    Parameter parameters[<int>MAX_PARAMETERS]
    intp n_parameters
    double pair_cost
    double feature_cost
    int degree
    bint float32
    bint symmetric
    bint triangle
    bint gaps
    bint from_c

cdef const Declaration* find_declaration(const char* name) noexcept nogil
cdef bint allows(const Parameter* parameter, double value) noexcept nogil
