/* The C interface of cymedoids, for C99 and C++. Its folder is cymedoids.get_include(), and there
 * is nothing to link: cymedoids_import() returns a table of functions.
 *
 *     const cymedoids_api *api = cymedoids_import();     // once, holding the GIL
 *
 *     cymedoids_call call = cymedoids_new_call();
 *     cymedoids_data data =
 *         cymedoids_features(cymedoids_rows(x, CYMEDOIDS_FLOAT64, n, d), "euclidean");
 *     if (api->cluster(&call, &data, k, NULL, medoids, labels, NULL) != CYMEDOIDS_OK)
 *         puts(call.message);
 *
 * The table's functions never take the GIL and keep nothing between calls, so any number of threads
 * may call them at once. The caller owns all inputs and outputs.
 *
 * Make structs with the functions at the end of this file. Each records its own size, so that a
 * later release can append fields, whose default is zero, and still serve compiled callers.
 */
#ifndef CYMEDOIDS_H
#define CYMEDOIDS_H

#include <Python.h>

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises only with a change that compiled callers could not survive. Additions leave it alone. */
#define CYMEDOIDS_API_VERSION 1
#define CYMEDOIDS_CAPSULE_NAME "cymedoids._capi.capsule"

enum { CYMEDOIDS_MESSAGE_SIZE = 320, CYMEDOIDS_NO_LIMIT = -1 };

/* Statuses. After a failure the outputs hold no meaningful values. */
enum {
    CYMEDOIDS_OK = 0,
    CYMEDOIDS_BAD_INPUT = 1,
    CYMEDOIDS_NO_MEMORY = 2,
    CYMEDOIDS_CANCELLED = 3
};

/* ---- Data ---- */

enum {
    CYMEDOIDS_FLOAT64 = 1,
    CYMEDOIDS_FLOAT32 = 2,
    CYMEDOIDS_INT64 = 3,
    CYMEDOIDS_INT32 = 4,
    CYMEDOIDS_UINT8 = 5
};

/* Read in place. Strides count bytes, as in NumPy and Py_buffer. This struct never grows. */
typedef struct cymedoids_array {
    const void *values;
    int type;
    Py_ssize_t n_rows, n_columns;
    Py_ssize_t row_stride, column_stride;
} cymedoids_array;

enum {
    CYMEDOIDS_FEATURES = 1,  /* rows under a named metric */
    CYMEDOIDS_DISTANCES = 2, /* a square matrix with a zero diagonal; it may be asymmetric */
    CYMEDOIDS_CONDENSED = 3, /* the upper triangle as one row of floats, like SciPy's pdist */
    CYMEDOIDS_COSTS = 4,     /* a matrix of points x candidate sites */
    CYMEDOIDS_FUNCTION = 5   /* the caller's own distance */
};

/* The cost of serving a point from a candidate: finite, not negative, and the same each time.
 * Several threads call it at once unless n_threads is 1. NaN ends the call with BAD_INPUT. */
typedef double (*cymedoids_distance)(Py_ssize_t point, Py_ssize_t candidate, void *user);

/* Points, and the candidates for medoids. Unless said otherwise, the candidates are the points. */
typedef struct cymedoids_data {
    size_t size;
    int kind;
    cymedoids_array array; /* all kinds but FUNCTION */
    const double *weights; /* one a point, or NULL */

    const char *metric;       /* FEATURES: a name, such as "euclidean" */
    const double *parameters; /* FEATURES: the metric's, or NULL for its defaults */
    Py_ssize_t n_parameters;
    const cymedoids_array *candidates; /* FEATURES: other rows as the candidates, or NULL */

    Py_ssize_t n_points;         /* CONDENSED and FUNCTION */
    Py_ssize_t n_sites;          /* FUNCTION: the number of other candidates, or 0 */
    cymedoids_distance distance; /* FUNCTION */
    void *user;                  /* FUNCTION: passed to `distance` */
    double nanoseconds;          /* FUNCTION: roughly what a call costs, or 0 if unknown */
} cymedoids_data;

/* ---- One call's threads, progress and message ---- */

typedef struct cymedoids_progress {
    const char *stage;
    Py_ssize_t done;
    Py_ssize_t total; /* 0 if unknown */
    double loss;      /* NaN if unknown */
} cymedoids_progress;

/* Called on the calling thread, at each new stage and about every 50 ms. Nonzero cancels. */
typedef int (*cymedoids_poll)(const cymedoids_progress *progress, void *user);

/* Calls that run at the same time need one each. NULL stands for the defaults. */
typedef struct cymedoids_call {
    size_t size;
    int n_threads;       /* 0: every core, capped by OMP_NUM_THREADS. No result depends on it */
    cymedoids_poll poll; /* or NULL */
    void *user;          /* passed to `poll` */
    char message[CYMEDOIDS_MESSAGE_SIZE]; /* out: why the call failed, or "" */
} cymedoids_call;

/* ---- The solvers' options and result, named as in cymedoids.kmedoids ---- */

enum {
    CYMEDOIDS_METHOD_AUTO = 0,
    CYMEDOIDS_METHOD_PAM = 1,
    CYMEDOIDS_METHOD_SWAP = 2,
    CYMEDOIDS_METHOD_ALTERNATE = 3,
    CYMEDOIDS_METHOD_SAMPLE = 4,
    CYMEDOIDS_METHOD_EXACT = 5
};

enum {
    CYMEDOIDS_INIT_AUTO = 0,
    CYMEDOIDS_INIT_BUILD = 1,
    CYMEDOIDS_INIT_DISTSUM = 2,
    CYMEDOIDS_INIT_PLUS_PLUS = 3,
    CYMEDOIDS_INIT_RANDOM = 4
};

typedef struct cymedoids_options {
    size_t size;
    int method;
    int init;
    const Py_ssize_t *initial; /* medoids to start from; with `fixed`, n_clusters different ones */
    Py_ssize_t n_initial;
    const Py_ssize_t *fixed; /* medoids that must stay; they become the first clusters */
    Py_ssize_t n_fixed;
    Py_ssize_t n_init;   /* how many runs to take the best of */
    Py_ssize_t max_iter; /* or CYMEDOIDS_NO_LIMIT; 0 returns the start */
    double time_limit;   /* seconds, or CYMEDOIDS_NO_LIMIT; running out is no failure */
    double max_gap;      /* EXACT: the relative gap that is good enough */
    uint64_t seed;       /* Python's random_state */
} cymedoids_options;

typedef struct cymedoids_result {
    size_t size;
    double loss;
    double lower_bound; /* proven by EXACT; otherwise NaN */
    double gap;         /* (loss - lower_bound) / loss, or NaN */
    int method;         /* the one that ran */
    int converged;      /* 0 if a limit stopped it. For EXACT, 1 means that the loss is the lowest */
    Py_ssize_t n_iter;
    Py_ssize_t n_swaps;
} cymedoids_result;

/* ---- The functions ----
 * Each returns a status. `medoids` are n_clusters different candidates; `labels` has a position in
 * `medoids` for each point. Outputs must not overlap the data or one another. */

typedef struct cymedoids_api {
    int version;
    size_t size; /* functions are only ever appended */

    /* Writes points x candidates distances as FLOAT64 or FLOAT32, rows `row_stride` bytes apart. */
    int (*pairwise)(cymedoids_call *call, const cymedoids_data *data, void *out, int type,
                    Py_ssize_t row_stride);

    /* Labels each point with its nearest medoid. `distances` and `loss` may be NULL. */
    int (*assign)(cymedoids_call *call, const cymedoids_data *data, Py_ssize_t n_clusters,
                  const Py_ssize_t *medoids, Py_ssize_t *labels, double *distances, double *loss);

    /* Moves each medoid to the member, or the free site, that serves its cluster at the lowest
     * cost. A failure leaves `medoids` as they were. `n_moved` may be NULL. */
    int (*update)(cymedoids_call *call, const cymedoids_data *data, Py_ssize_t n_clusters,
                  const Py_ssize_t *labels, Py_ssize_t *medoids, Py_ssize_t *n_moved);

    /* PAM's greedy start. */
    int (*build)(cymedoids_call *call, const cymedoids_data *data, Py_ssize_t n_clusters,
                 Py_ssize_t *medoids);

    /* cymedoids.kmedoids. `options` and `result` may be NULL; `options->initial` may be `medoids`. */
    int (*cluster)(cymedoids_call *call, const cymedoids_data *data, Py_ssize_t n_clusters,
                   const cymedoids_options *options, Py_ssize_t *medoids, Py_ssize_t *labels,
                   cymedoids_result *result);

    /* Writes each point's silhouette. The candidates must be the points. */
    int (*silhouette)(cymedoids_call *call, const cymedoids_data *data, Py_ssize_t n_clusters,
                      const Py_ssize_t *labels, double *out);
} cymedoids_api;

/* Returns the table, which lives as long as the process; or NULL, with ImportError set.
 * Call it holding the GIL, usually when your module is imported. */
static inline const cymedoids_api *cymedoids_import(void) {
    const cymedoids_api *api;
    PyObject *module = PyImport_ImportModule("cymedoids._capi");
    if (module == NULL) return NULL;
    Py_DECREF(module);
    api = (const cymedoids_api *)PyCapsule_Import(CYMEDOIDS_CAPSULE_NAME, 0);
    if (api == NULL) return NULL;
    if (api->version != CYMEDOIDS_API_VERSION) {
        PyErr_Format(PyExc_ImportError,
                     "this extension was built for version %d of the C interface of cymedoids, "
                     "but the installed cymedoids has version %d: rebuild the extension against it",
                     CYMEDOIDS_API_VERSION, api->version);
        return NULL;
    }
    if (api->size < sizeof(cymedoids_api)) {
        PyErr_SetString(PyExc_ImportError,
                        "this extension was built against a newer cymedoids than the installed "
                        "one: upgrade cymedoids, or rebuild the extension against it");
        return NULL;
    }
    return api;
}

/* ---- Making the structs ---- */

#define CYMEDOIDS_BLANK_(value) (memset(&(value), 0, sizeof(value)), (value).size = sizeof(value))

static inline cymedoids_call cymedoids_new_call(void) {
    cymedoids_call call;
    CYMEDOIDS_BLANK_(call);
    return call;
}

/* The defaults of cymedoids.kmedoids. */
static inline cymedoids_options cymedoids_new_options(void) {
    cymedoids_options options;
    CYMEDOIDS_BLANK_(options);
    options.n_init = 1;
    options.max_iter = CYMEDOIDS_NO_LIMIT;
    options.time_limit = CYMEDOIDS_NO_LIMIT;
    return options;
}

static inline cymedoids_result cymedoids_new_result(void) {
    cymedoids_result result;
    CYMEDOIDS_BLANK_(result);
    return result;
}

/* Bytes in one value, or 0 for an unknown type. */
static inline Py_ssize_t cymedoids_type_size(int type) {
    if (type == CYMEDOIDS_FLOAT64 || type == CYMEDOIDS_INT64) return 8;
    if (type == CYMEDOIDS_FLOAT32 || type == CYMEDOIDS_INT32) return 4;
    return type == CYMEDOIDS_UINT8 ? 1 : 0;
}

/* An array whose rows follow one another. For another layout, set the strides afterwards. */
static inline cymedoids_array cymedoids_rows(const void *values, int type, Py_ssize_t n_rows,
                                             Py_ssize_t n_columns) {
    cymedoids_array array;
    array.values = values;
    array.type = type;
    array.n_rows = n_rows;
    array.n_columns = n_columns;
    array.column_stride = cymedoids_type_size(type);
    /* Unsigned, so that a wild size reaches the checks instead of overflowing here. */
    array.row_stride = (Py_ssize_t)((size_t)n_columns * (size_t)array.column_stride);
    return array;
}

static inline cymedoids_data cymedoids_stored_(int kind, cymedoids_array array) {
    cymedoids_data data;
    CYMEDOIDS_BLANK_(data);
    data.kind = kind;
    data.array = array;
    return data;
}

static inline cymedoids_data cymedoids_features(cymedoids_array rows, const char *metric) {
    cymedoids_data data = cymedoids_stored_(CYMEDOIDS_FEATURES, rows);
    data.metric = metric;
    return data;
}

static inline cymedoids_data cymedoids_distances(cymedoids_array matrix) {
    return cymedoids_stored_(CYMEDOIDS_DISTANCES, matrix);
}

static inline cymedoids_data cymedoids_costs(cymedoids_array matrix) {
    return cymedoids_stored_(CYMEDOIDS_COSTS, matrix);
}

/* `values` holds n_points (n_points - 1) / 2 distances. */
static inline cymedoids_data cymedoids_condensed(const void *values, int type,
                                                 Py_ssize_t n_points) {
    Py_ssize_t count = (Py_ssize_t)((uint64_t)n_points * ((uint64_t)n_points - 1) / 2);
    cymedoids_data data =
        cymedoids_stored_(CYMEDOIDS_CONDENSED, cymedoids_rows(values, type, 1, count));
    data.n_points = n_points;
    return data;
}

static inline cymedoids_data cymedoids_function(cymedoids_distance distance, void *user,
                                                Py_ssize_t n_points) {
    cymedoids_data data;
    CYMEDOIDS_BLANK_(data);
    data.kind = CYMEDOIDS_FUNCTION;
    data.distance = distance;
    data.user = user;
    data.n_points = n_points;
    return data;
}

#ifdef __cplusplus
}
#endif

#endif
