/* Calls every function of the header beside this file, which is that of the release, unchanged. */
#define PY_SSIZE_T_CLEAN
#include "cymedoids.h"

enum { N = 60, D = 3, K = 4, FILLER = 0x5a };

/* Later releases append fields. Filler in their place is nonsense if read, and changes if written. */
#define FOLLOWED_BY_FILLER(type) struct { type value; unsigned char filler[256]; }

static double look_up(Py_ssize_t point, Py_ssize_t candidate, void *matrix) {
    return ((const double *)matrix)[point * N + candidate];
}

#define BYTES(array) (const char *)(array), (Py_ssize_t)sizeof(array)

static PyObject *run(PyObject *module, PyObject *bytes) {
    static double matrix[N * N], distances[N], widths[N];
    static Py_ssize_t start[K], medoids[K], updated[K], labels[N], assigned[N];
    struct {
        FOLLOWED_BY_FILLER(cymedoids_call) call;
        FOLLOWED_BY_FILLER(cymedoids_data) rows, function;
        FOLLOWED_BY_FILLER(cymedoids_options) options;
        FOLLOWED_BY_FILLER(cymedoids_result) result;
    } all;
    cymedoids_call *call = &all.call.value;
    cymedoids_data *rows = &all.rows.value, *function = &all.function.value;
    const cymedoids_api *api = cymedoids_import();
    if (api == NULL) return NULL;

    memset(&all, FILLER, sizeof(all));
    *call = cymedoids_new_call();
    *rows = cymedoids_features(cymedoids_rows(PyBytes_AsString(bytes), CYMEDOIDS_FLOAT64, N, D),
                               "manhattan");
    *function = cymedoids_function(look_up, matrix, N);
    all.options.value = cymedoids_new_options();
    all.options.value.method = CYMEDOIDS_METHOD_EXACT;
    all.result.value = cymedoids_new_result();

    if (api->pairwise(call, rows, matrix, CYMEDOIDS_FLOAT64, N * sizeof(double))
        || api->build(call, rows, K, start)
        || api->cluster(call, function, K, &all.options.value, medoids, labels, &all.result.value)
        || api->assign(call, rows, K, medoids, assigned, distances, NULL)
        || api->update(call, rows, K, labels, memcpy(updated, medoids, sizeof(medoids)), NULL)
        || api->silhouette(call, rows, K, labels, widths))
        return PyErr_Format(PyExc_ValueError, "%s", call->message);
    return Py_BuildValue(
        "{s:(y#y#y#), s:(y#y#y#y#y#), s:(ddi), s:(y#y#)}",
        "floats", BYTES(matrix), BYTES(distances), BYTES(widths),
        "indices", BYTES(start), BYTES(medoids), BYTES(updated), BYTES(labels), BYTES(assigned),
        "result", all.result.value.loss, all.result.value.lower_bound, all.result.value.converged,
        "fillers", BYTES(all.call.filler), BYTES(all.result.filler));
}

static PyMethodDef methods[] = {{"run", run, METH_O, NULL}, {NULL, NULL, 0, NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "old_caller", NULL, -1, methods};

PyMODINIT_FUNC PyInit_old_caller(void) { return PyModule_Create(&definition); }
