"""Callbacks that come from Python: any callable, or a `scipy.LowLevelCallable`."""

from cpython.pycapsule cimport PyCapsule_GetContext, PyCapsule_GetName, PyCapsule_GetPointer
from libc.math cimport NAN, isnan
from libc.stdlib cimport calloc, free

from cymedoids._core.runtime.call cimport Call, cancel_with
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Worker
from cymedoids._core.simd.table cimport Array, Picks
from cymedoids._core.source.base cimport COMPUTED
from cymedoids._core.source.callback cimport Callback, PairFunction, callback_source, callback_tile
from cymedoids._core.source.handle cimport as_array, wrap_source
from cymedoids._core.source.matrix cimport fits_in_store
from cymedoids._core.source.memo cimport MemoRow, memorize, recall

ctypedef double (*RowFunction)(const double* x, const double* y, intp n, void* user) noexcept nogil

# Costs are assumed, not timed: they take part in choosing a method, and results must repeat.
cdef double PYTHON_NANOSECONDS = 1000
cdef double COMPILED_NANOSECONDS = 10


cdef class PythonFunction:
    cdef Callback callback
    cdef object function, points, candidates, error
    cdef MemoRow* memo  # one a point, or NULL if all the pairs could not be kept
    cdef bint remembering

    def __dealloc__(self):
        cdef intp point
        if self.memo != NULL:
            for point in range(self.callback.n_points):
                free(self.memo[point].values)
        free(self.memo)


cdef double call_python(intp point, intp candidate, void* user) noexcept with gil:
    cdef PythonFunction held = <PythonFunction>user
    cdef double distance = NAN if held.memo == NULL else recall(held.memo + point, candidate)
    if not isnan(distance):
        return distance
    try:
        distance = held.function(held.points[point], held.candidates[candidate])
    except BaseException as error:
        held.error = error
        if isinstance(error, Exception):
            error.add_note(f"while asking the metric function for rows {point} and {candidate}")
        return NAN
    if held.remembering and held.memo != NULL:
        memorize(held.memo + point, candidate, distance, held.callback.n_candidates)
    return distance


cdef void python_tile(
    Worker* worker, const Source* source, Picks points, Picks candidates,
    void* out, intp out_stride,
) noexcept with gil:
    """The GIL is kept for the whole tile: winning it back from a busy thread takes 5 ms."""
    cdef PythonFunction held = <PythonFunction>(<Callback*>source.context).user
    callback_tile(worker, source, points, candidates, out, out_stride)
    error, held.error = held.error, None
    if error is not None:
        cancel_with(worker.team, error)


cdef void remember_pairs(const Source* source, bint remember) noexcept nogil:
    """Say whether to keep a Python function's answers from now on. Other sources are left alone.

    That pays in a search that returns to its pairs, not in a single pass or beside a stored matrix.
    """
    if source.kind == COMPUTED and source.compute == python_tile:
        (<PythonFunction>(<Callback*>source.context).user).remembering = remember


def python_distances(Call call, function, points, candidates, bint symmetric):
    cdef PythonFunction held = PythonFunction()
    cdef bint same_points = candidates is None
    cdef Source source
    held.function, held.points = function, points
    held.candidates = points if same_points else candidates
    cdef intp n = len(points), m = len(held.candidates)
    held.callback = Callback(call_python, <void*>held, n, m, same_points, symmetric, 0)
    if fits_in_store(n, m, False):
        held.memo = <MemoRow*>calloc(n, sizeof(MemoRow))
    held.remembering = True  # the probes
    with call:
        source = callback_source(&call.team, &held.callback, PYTHON_NANOSECONDS)
        if held.error is not None:
            cancel_with(&call.team, held.error)
    held.remembering = False
    source.compute, source.serial = python_tile, True
    return wrap_source(source, [held])


cdef struct Compiled:
    void* function
    void* user
    Array points
    Array candidates


cdef class CompiledFunction:
    cdef Callback callback
    cdef Compiled compiled


cdef double call_on_rows(intp point, intp candidate, void* context) noexcept nogil:
    cdef const Compiled* compiled = <const Compiled*>context
    return (<RowFunction>compiled.function)(
        <const double*>(compiled.points.data + point * compiled.points.row_stride),
        <const double*>(compiled.candidates.data + candidate * compiled.candidates.row_stride),
        compiled.points.n_columns, compiled.user,
    )


cdef double call_on_ids(intp point, intp candidate, void* context) noexcept nogil:
    cdef const Compiled* compiled = <const Compiled*>context
    return (<PairFunction>compiled.function)(
        (<const intp*>compiled.points.data)[point],
        (<const intp*>compiled.candidates.data)[candidate],
        compiled.user,
    )


def compiled_distances(Call call, function, points, candidates, bint symmetric):
    """The rows are C-ordered: float64 features, or one column of ids, as the function takes."""
    cdef CompiledFunction held = CompiledFunction()
    cdef Compiled* compiled = &held.compiled
    cdef Source source
    capsule = tuple.__getitem__(function, 0)  # where SciPy's own C code finds it
    compiled.function = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))
    compiled.user = PyCapsule_GetContext(capsule)
    compiled.points = as_array(points)
    compiled.candidates = as_array(points if candidates is None else candidates)
    held.callback = Callback(
        call_on_rows, compiled, compiled.points.n_rows, compiled.candidates.n_rows,
        candidates is None, symmetric, 0,
    )
    if points.dtype.kind == "i":
        held.callback.function = call_on_ids
    with call, nogil:
        source = callback_source(
            &call.team, &held.callback, COMPILED_NANOSECONDS + compiled.points.n_columns
        )
    return wrap_source(source, [held, function, points, candidates])
