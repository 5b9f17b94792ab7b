"""A caller of the C interface as version 1 of the header laid it out.

It stands for extensions that are already compiled, so it must not follow changes to the header.
"""

import ctypes as ct
from types import SimpleNamespace

import numpy as np

from cymedoids._capi import capsule

OK, BAD_INPUT, NO_MEMORY, CANCELLED = range(4)
FEATURES, DISTANCES, CONDENSED, COSTS, FUNCTION = range(1, 6)
TYPES = {"float64": 1, "float32": 2, "int64": 3, "int32": 4, "uint8": 5}
NARROW_TYPES = {"float16": 6, "bfloat16": 7, "int8": 8}
METHODS = ["auto", "pam", "swap", "alternate", "sample", "exact"]
INITS = ["auto", "build", "distsum", "k-medoids++", "random"]
CAPSULE_NAME = b"cymedoids._capi.capsule"

size, index, pointer, real = ct.c_size_t, ct.c_ssize_t, ct.c_void_p, ct.c_double


def struct(**fields):
    return type("Struct", (ct.Structure,), {"_fields_": list(fields.items())})


def function(*arguments):
    return ct.CFUNCTYPE(ct.c_int, pointer, pointer, *arguments)


Array = struct(
    values=pointer,
    type=ct.c_int,
    n_rows=index,
    n_columns=index,
    row_stride=index,
    column_stride=index,
)
Distance = ct.CFUNCTYPE(real, index, index, pointer)
Data = struct(
    size=size,
    kind=ct.c_int,
    array=Array,
    weights=pointer,
    metric=ct.c_char_p,
    parameters=pointer,
    n_parameters=index,
    candidates=ct.POINTER(Array),
    n_points=index,
    n_sites=index,
    distance=Distance,
    user=pointer,
    nanoseconds=real,
)
Progress = struct(stage=ct.c_char_p, done=index, total=index, loss=real)
Poll = ct.CFUNCTYPE(ct.c_int, ct.POINTER(Progress), pointer)
Call = struct(size=size, n_threads=ct.c_int, poll=Poll, user=pointer, message=ct.c_char * 320)
Options = struct(
    size=size,
    method=ct.c_int,
    init=ct.c_int,
    initial=pointer,
    n_initial=index,
    fixed=pointer,
    n_fixed=index,
    n_init=index,
    max_iter=index,
    time_limit=real,
    max_gap=real,
    seed=ct.c_uint64,
)
Result = struct(
    size=size,
    loss=real,
    lower_bound=real,
    gap=real,
    method=ct.c_int,
    converged=ct.c_int,
    n_iter=index,
    n_swaps=index,
)
Table = struct(
    version=ct.c_int,
    size=size,
    pairwise=function(pointer, ct.c_int, index),
    assign=function(index, pointer, pointer, pointer, pointer),
    update=function(index, pointer, pointer, pointer),
    build=function(index, pointer),
    cluster=function(index, pointer, pointer, pointer, pointer),
    silhouette=function(index, pointer, pointer),
    cover=function(index, pointer, pointer, pointer, pointer, pointer),  # appended later
)
_get_pointer = ct.PYFUNCTYPE(pointer, ct.py_object, ct.c_char_p)
table = Table.from_address(
    _get_pointer(("PyCapsule_GetPointer", ct.pythonapi))(capsule, CAPSULE_NAME)
)


class Failure(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def fill(target, **fields):
    """Set fields. A NumPy array becomes its address, and lives as long as the struct."""
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            vars(target)[f"kept_{name}"], value = value, value.ctypes.data
        setattr(target, name, value)
    return target


def new(kind, /, **fields):
    return fill(kind(size=ct.sizeof(kind)), **fields)


def indices(values):
    return np.array(values, np.intp)


def array(values):
    element = (TYPES | NARROW_TYPES)[values.dtype.name]
    return Array(values.ctypes.data, element, *values.shape, *values.strides)


def data(values, metric="euclidean", *, candidates=None, parameters=(), **fields):
    """Describe what `kmedoids` takes as `data` and `metric`."""
    kind = {"precomputed": DISTANCES, "costs": COSTS}.get(metric, FEATURES)
    made = new(Data, kind=kind, array=array(np.atleast_2d(values)))
    vars(made)["kept"] = values, candidates
    if values.ndim == 1:
        fill(made, kind=CONDENSED, n_points=int((2 * len(values)) ** 0.5) + 1)
    if kind == FEATURES:
        fill(made, metric=metric.encode(), n_parameters=len(parameters))
        fill(made, parameters=np.array(parameters, float))
    if candidates is not None:
        made.candidates = ct.pointer(array(candidates))
    return fill(made, **fields)


def callback(distance, n_points, **fields):
    wrapped = Distance(lambda point, candidate, user: distance(point, candidate))
    return fill(new(Data, kind=FUNCTION, distance=wrapped, n_points=n_points), **fields)


def options(method="auto", init="auto", fixed=(), random_state=0, **fields):
    """Takes the arguments of `kmedoids`."""
    made = new(Options, n_init=0, max_iter=-1, time_limit=-1, seed=random_state)
    fill(made, method=METHODS.index(method), fixed=indices(fixed), n_fixed=len(fixed))
    if isinstance(init, str):
        return fill(made, init=INITS.index(init), **fields)
    return fill(made, initial=indices(init), n_initial=len(init), **fields)


def raw(name, *arguments):
    """Call a function of the table, without the GIL, and return its status."""

    def address(value):
        if isinstance(value, np.ndarray):
            return value.ctypes.data
        return ct.addressof(value) if isinstance(value, ct.Structure) else value

    return getattr(table, name)(*map(address, arguments))


def run(name, *arguments, call=None):
    call = new(Call, message=b"left from an earlier call") if call is None else call
    status = raw(name, call, *arguments)
    assert bool(status) == bool(call.message)
    if status:
        raise Failure(status, call.message.decode())


def n_points(described):
    return min(max(described.n_points or described.array.n_rows, 1), 10**6)


def cluster(described, k, chosen=None, call=None):
    medoids, labels = np.full((2, max(n_points(described), min(k, 10**6))), -1, np.intp)
    result = new(Result)
    run("cluster", described, k, chosen, medoids, labels, result, call=call)
    fields = {name: getattr(result, name) for name, _ in Result._fields_}
    fields["method"] = METHODS[result.method]
    return SimpleNamespace(medoids=medoids[:k], labels=labels[: n_points(described)], **fields)


def pairwise(described, shape, dtype="float64"):
    out = np.full((shape[0], shape[1] + 3), -1, dtype)
    run("pairwise", described, out, TYPES[out.dtype.name], out.strides[0])
    assert (out[:, shape[1] :] == -1).all()
    return out[:, : shape[1]]


# What later headers appended.
GrownOptions = struct(first=Options, candidates=pointer, n_candidates=index)


def with_candidates(chosen, candidates):
    grown = fill(GrownOptions(chosen), candidates=indices(candidates), n_candidates=len(candidates))
    grown.first.size, vars(grown)["kept"] = ct.sizeof(grown), chosen
    return grown


OptionsWithTerms = struct(first=GrownOptions, opening_costs=pointer, outlier_distance=ct.c_double)
OptionsWithLimits = struct(
    first=OptionsWithTerms, min_size=real, max_size=real, max_sizes=pointer, demands=pointer
)
CountedResult = struct(first=Result, n_clusters=index)
