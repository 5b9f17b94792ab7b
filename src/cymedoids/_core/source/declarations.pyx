# Names become C strings that point into the Python ones. Python would misread this directive
# in the first two lines.
# cython: c_string_type=str, c_string_encoding=ascii
"""One declaration for each metric. Python, C, sparse rows and the command all read them here."""

from types import SimpleNamespace

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, M_E, floor
from libc.string cimport strcmp


cdef enum:
    MOST_NAMES = 64
    NO_DEGREE = -1

cdef struct Entry:
    const char* name
    Declaration declaration

cdef Entry entries[<int>MOST_NAMES]  # for callers without the GIL
cdef intp n_entries = 0

DECLARATIONS = {}  # by name and by alias


cdef const Declaration* find_declaration(const char* name) noexcept nogil:
    cdef intp e
    for e in range(n_entries):
        if strcmp(entries[e].name, name) == 0:
            return &entries[e].declaration
    return NULL


cdef bint allows(const Parameter* parameter, double value) noexcept nogil:
    return parameter.low <= value <= parameter.high and (
        value == floor(value) or not parameter.whole
    )


def check_parameter(Parameter parameter, double value):
    if not allows(&parameter, value):
        raise ValueError(f"{parameter.name} must be {parameter.rule}, not {value:g}")
    return value


def parameter(name, default, low, high, rule, whole=False):
    return dict(name=name, default=default, low=low, high=high, rule=rule, whole=whole)


def cost(name, default):
    return parameter(name, default, 0, 1e18, "between 0 and 1e18")


def declare(
    name,
    kernel=FeatureKernel.NO_KERNEL,
    *,
    aliases=(),
    reader="vectors",           # the class in _metrics/loading.py that reads users' data
    parameters=(),              # in the order in which C callers pass them
    table=NO_TABLE,
    domain=ANY_NUMBERS,
    encoding=Encoding.AS_GIVEN,
    bit_kernel=FeatureKernel.NO_KERNEL,  # serves instead if all the values are 0 or 1, or packed
    pair_cost=0.32,             # nanoseconds a distance, in float64 on one thread with AVX-512
    feature_cost=0.035,         # and as many more for each feature
    degree=NO_DEGREE,           # scaling the rows by s scales the distances by s ** degree
    float32=True,               # float32 rows have float32 distances
    symmetric=True,             # which a kernel on features must be
    triangle=False,             # it obeys the triangle inequality
    gaps=False,                 # it passes over missing values
    sparse=False,               # sparse.pyx computes it too
    differences=False,          # only differences count, so a column's origin may move
):
    global n_entries
    facts = dict(locals())
    facts |= {
        "n_parameters": len(parameters),
        "from_c": kernel != FeatureKernel.NO_KERNEL and reader != "patterns",
        "counts": domain == COUNTS,
        "presence": encoding == Encoding.BITS,
        "angular": encoding == Encoding.UNIT_LENGTH,
        "scalable": reader in ("vectors", "gaps") and domain != COUNTS,
        "shares": encoding == Encoding.SHARES,
    }
    unused = [parameter("", 0, 0, 0, "")] * (MAX_PARAMETERS - len(parameters))
    for each in (name, *aliases):
        if n_entries == MOST_NAMES:
            raise OverflowError("there are more metrics than MOST_NAMES")
        DECLARATIONS[each] = SimpleNamespace(**facts)  # which keeps the entry's strings alive
        entries[n_entries].name = each
        entries[n_entries].declaration = facts | {"parameters": [*parameters, *unused]}
        n_entries += 1


NORM = {"degree": 1, "triangle": True, "differences": True}
PACKED = parameter("packed", 0, 0, 1, "true or false", whole=True)
WINDOW = parameter("window", 0, 0, DBL_MAX, "a whole number of steps", whole=True)  # 0 for none
CHANNELS = parameter("channels", 1, 1, DBL_MAX, "a positive whole number", whole=True)

declare(
    "euclidean", FeatureKernel.ROOT_OF_SQUARES, aliases=["l2"], feature_cost=0.02, sparse=True,
    **NORM,
)
declare(
    "sqeuclidean", FeatureKernel.SQUARES, feature_cost=0.02, degree=2, differences=True, sparse=True
)
declare("manhattan", FeatureKernel.ABSOLUTES, aliases=["cityblock", "l1"], sparse=True, **NORM)
declare("chebyshev", FeatureKernel.LARGEST, **NORM)
declare(
    "minkowski", FeatureKernel.POWERS, pair_cost=2, feature_cost=1.5, float32=False, **NORM,
    parameters=[parameter("p", 2, DBL_MIN, INFINITY, "positive")],
)
declare(
    "cosine", FeatureKernel.SQUARES, encoding=Encoding.UNIT_LENGTH, feature_cost=0.02, sparse=True
)
declare(
    "correlation", FeatureKernel.SQUARES, encoding=Encoding.CENTRED_UNIT_LENGTH, feature_cost=0.02
)
declare("canberra", FeatureKernel.RATIOS, feature_cost=0.17, degree=0, triangle=True)
declare(
    "hamming", FeatureKernel.MISMATCHES, bit_kernel=FeatureKernel.HAMMING_BITS, reader="bits",
    parameters=[PACKED], pair_cost=0.4, triangle=True,
)
declare(
    "jaccard", FeatureKernel.JACCARD_BITS, bit_kernel=FeatureKernel.JACCARD_BITS, reader="bits",
    encoding=Encoding.BITS, parameters=[PACKED], float32=False, triangle=True, sparse=True,
)
declare(
    "tanimoto", FeatureKernel.TANIMOTO, bit_kernel=FeatureKernel.JACCARD_BITS, reader="bits",
    domain=COUNTS, encoding=Encoding.WITH_TOTAL, parameters=[PACKED], pair_cost=0.5, degree=0,
    float32=False, triangle=True, sparse=True,
)
declare(
    "dice", FeatureKernel.DICE_BITS, bit_kernel=FeatureKernel.DICE_BITS, reader="bits",
    encoding=Encoding.BITS, parameters=[PACKED], float32=False, sparse=True,
)
declare(
    "braycurtis", FeatureKernel.BRAY_CURTIS, domain=COUNTS, encoding=Encoding.WITH_TOTAL,
    pair_cost=0.5, degree=0, sparse=True,
)
declare(
    "jensenshannon", FeatureKernel.JENSEN_SHANNON, domain=COUNTS, encoding=Encoding.SHARES,
    parameters=[parameter("base", M_E, 1 + 1e-9, DBL_MAX, "above 1")], pair_cost=1,
    feature_cost=0.3, degree=0, float32=False, triangle=True, sparse=True,
)
declare(
    "seuclidean", FeatureKernel.ROOT_OF_SQUARES, reader="whitened", table=VARIANCES,
    feature_cost=0.02, **NORM,
)
declare(
    "mahalanobis", FeatureKernel.ROOT_OF_SQUARES, reader="whitened", table=INVERSE_COVARIANCE,
    feature_cost=0.02, **NORM,
)
declare(
    "nan_euclidean", FeatureKernel.PRESENT_SQUARES, reader="gaps", pair_cost=1, feature_cost=0.08,
    degree=1, float32=False, gaps=True, differences=True,
    parameters=[
        parameter("squared", 0, 0, 1, "true or false", whole=True),
        parameter("unshared", 0, 0, 1e100, "between 0 and 1e100"),  # 0 leaves it to the data
    ],
)
declare(
    "haversine", FeatureKernel.GREAT_CIRCLE, reader="places", domain=PLACES,
    encoding=Encoding.ON_SPHERE, pair_cost=1.1, feature_cost=0, float32=False, triangle=True,
    parameters=[
        parameter("radius", 6371.0088, DBL_MIN, 1e100, "positive and below 1e100"),  # the Earth's
        parameter("units", 0, 0, 1, "0 for degrees or 1 for radians", whole=True),
    ],
)
declare(
    "dtw", FeatureKernel.WARPING, reader="series", domain=PADDED_SERIES, encoding=Encoding.SERIES,
    parameters=[WINDOW, CHANNELS], pair_cost=2, feature_cost=0.1, degree=1,
)
declare(
    "msm", FeatureKernel.MOVE_SPLIT_MERGE, reader="series", domain=PADDED_SERIES,
    encoding=Encoding.SERIES, parameters=[WINDOW, CHANNELS, cost("c", 1)], pair_cost=2,
    feature_cost=0.25, degree=1, triangle=True,
)
declare(
    "twe", FeatureKernel.TIME_WARP_EDIT, reader="series", domain=PADDED_SERIES,
    encoding=Encoding.SERIES, parameters=[WINDOW, CHANNELS, cost("nu", 0.001), cost("lmbda", 1)],
    pair_cost=2, feature_cost=0.1, degree=1, triangle=True,
)
declare(
    "optimal_matching", FeatureKernel.MATCHING, reader="states", domain=STATES,
    table=SUBSTITUTIONS, encoding=Encoding.SERIES, pair_cost=2, feature_cost=0.08, float32=False,
    triangle=True,
    parameters=[parameter("indel", 1, 1e-18, 1e18, "from 1e-18 to 1e18"), cost("substitution", 2)],
)
declare(
    "gower", FeatureKernel.GOWER, reader="mixed", domain=GOWER_COLUMNS, table=COLUMN_TYPES,
    pair_cost=0.4, feature_cost=0.12, float32=False, gaps=True,
)
declare(
    "pattern", FeatureKernel.PATTERNS, reader="patterns", feature_cost=0.02, float32=False,
    parameters=[parameter("w", 0.5, 0, 1, "between 0 and 1")],
)
declare("levenshtein", reader="strings", triangle=True)
declare("precomputed", reader="matrix", symmetric=False)
declare("costs", reader="matrix", symmetric=False)
