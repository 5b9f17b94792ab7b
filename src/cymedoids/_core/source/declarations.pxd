from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.simd.table cimport MAX_PARAMETERS, Encoding, FeatureKernel

# The values that a metric's rows may hold. `domains.pyx` checks them.
cdef enum Domain:
    ANY_NUMBERS
    COUNTS          # not negative
    PLACES          # latitude and longitude
    PADDED_SERIES   # NaN pads a short one
    GOWER_COLUMNS   # as the metric's table says; NaN is a missing value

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
