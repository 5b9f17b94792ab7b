/* A C extension that picks representative rows of a float64 array with cymedoids. */
#define PY_SSIZE_T_CLEAN
#include <cymedoids.h>

static const cymedoids_api *api;

static PyObject *as_list(const Py_ssize_t *values, Py_ssize_t count) {
    PyObject *list = PyList_New(count);
    for (Py_ssize_t i = 0; list != NULL && i < count; i++) {
        PyObject *item = PyLong_FromSsize_t(values[i]);
        if (item == NULL || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *choose_in(const Py_buffer *view, Py_ssize_t k) {
    if (view->ndim != 2 || strcmp(view->format, "d") != 0)
        return PyErr_Format(PyExc_TypeError, "rows must be a two-dimensional float64 array");
    Py_ssize_t n = view->shape[0];
    cymedoids_array rows = cymedoids_rows(view->buf, CYMEDOIDS_FLOAT64, n, view->shape[1]);
    rows.row_stride = view->strides[0]; /* any layout is read in place */
    rows.column_stride = view->strides[1];

    /* There are at most n medoids: cymedoids refuses a larger k before it writes any. */
    Py_ssize_t *labels = PyMem_New(Py_ssize_t, 2 * (size_t)n);
    if (labels == NULL) return PyErr_NoMemory();
    Py_ssize_t *medoids = labels + n;

    cymedoids_data data = cymedoids_features(rows, "euclidean");
    cymedoids_call call = cymedoids_new_call();
    cymedoids_result result = cymedoids_new_result();
    int status;
    Py_BEGIN_ALLOW_THREADS
    status = api->cluster(&call, &data, k, NULL, medoids, labels, &result);
    Py_END_ALLOW_THREADS

    PyObject *answer = NULL;
    if (status == CYMEDOIDS_OK)
        answer = Py_BuildValue("Nd", as_list(medoids, k), result.loss);
    else
        PyErr_SetString(status == CYMEDOIDS_NO_MEMORY ? PyExc_MemoryError : PyExc_ValueError,
                        call.message);
    PyMem_Free(labels);
    return answer;
}

static PyObject *choose(PyObject *module, PyObject *arguments) {
    PyObject *rows, *answer;
    Py_buffer view;
    Py_ssize_t k;
    if (!PyArg_ParseTuple(arguments, "On", &rows, &k)) return NULL;
    if (PyObject_GetBuffer(rows, &view, PyBUF_RECORDS_RO) < 0) return NULL;
    answer = choose_in(&view, k);
    PyBuffer_Release(&view);
    return answer;
}

static int find_cymedoids(PyObject *module) {
    const cymedoids_api *found = cymedoids_import();
    if (found == NULL) return -1;
    api = found;
    return 0;
}

static PyMethodDef methods[] = {
    {"choose", choose, METH_VARARGS, "choose(rows, k): the indices of k medoids, and their loss."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, find_cymedoids},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "representatives", .m_methods = methods, .m_slots = slots,
};

PyMODINIT_FUNC PyInit_representatives(void) { return PyModuleDef_Init(&definition); }
