# The C interface, for Cython. include/cymedoids.h says what each name means.

from libc.stdint cimport uint64_t


cdef extern from *:
    """
    /* Cython checks `noexcept` itself, and leaves it out of the C++ that it writes. */
    #define CYMEDOIDS_FROM_CYTHON_
    """


cdef extern from "cymedoids.h" nogil:
    const char* CYMEDOIDS_CAPSULE_NAME

    enum:
        CYMEDOIDS_API_VERSION
        CYMEDOIDS_MESSAGE_SIZE
        CYMEDOIDS_NO_LIMIT

    enum:
        CYMEDOIDS_OK
        CYMEDOIDS_BAD_INPUT
        CYMEDOIDS_NO_MEMORY
        CYMEDOIDS_CANCELLED

    enum:
        CYMEDOIDS_FLOAT64
        CYMEDOIDS_FLOAT32
        CYMEDOIDS_INT64
        CYMEDOIDS_INT32
        CYMEDOIDS_UINT8
        CYMEDOIDS_FLOAT16
        CYMEDOIDS_BFLOAT16
        CYMEDOIDS_INT8

    enum:
        CYMEDOIDS_FEATURES
        CYMEDOIDS_DISTANCES
        CYMEDOIDS_CONDENSED
        CYMEDOIDS_COSTS
        CYMEDOIDS_FUNCTION

    enum:
        CYMEDOIDS_METHOD_AUTO
        CYMEDOIDS_METHOD_PAM
        CYMEDOIDS_METHOD_SWAP
        CYMEDOIDS_METHOD_ALTERNATE
        CYMEDOIDS_METHOD_SAMPLE
        CYMEDOIDS_METHOD_EXACT

    enum:
        CYMEDOIDS_INIT_AUTO
        CYMEDOIDS_INIT_BUILD
        CYMEDOIDS_INIT_DISTSUM
        CYMEDOIDS_INIT_PLUS_PLUS
        CYMEDOIDS_INIT_RANDOM

    ctypedef struct cymedoids_array:
        const void* values
        int type
        Py_ssize_t n_rows
        Py_ssize_t n_columns
        Py_ssize_t row_stride
        Py_ssize_t column_stride

    ctypedef double (*cymedoids_distance)(
        Py_ssize_t point, Py_ssize_t candidate, void* user
    ) noexcept nogil

    ctypedef struct cymedoids_data:
        size_t size
        int kind
        cymedoids_array array
        const double* weights
        const char* metric
        const double* parameters
        Py_ssize_t n_parameters
        const cymedoids_array* candidates
        Py_ssize_t n_points
        Py_ssize_t n_sites
        cymedoids_distance distance
        void* user
        double nanoseconds
        bint symmetric

    ctypedef struct cymedoids_progress:
        const char* stage
        Py_ssize_t done
        Py_ssize_t total
        double loss

    ctypedef int (*cymedoids_poll)(const cymedoids_progress* progress, void* user) noexcept nogil

    ctypedef struct cymedoids_call:
        size_t size
        int n_threads
        cymedoids_poll poll
        void* user
        char message[CYMEDOIDS_MESSAGE_SIZE]

    ctypedef struct cymedoids_options:
        size_t size
        int method
        int init
        const Py_ssize_t* initial
        Py_ssize_t n_initial
        const Py_ssize_t* fixed
        Py_ssize_t n_fixed
        Py_ssize_t n_init
        Py_ssize_t max_iter
        double time_limit
        double max_gap
        uint64_t seed
        const Py_ssize_t* candidates
        Py_ssize_t n_candidates
        const double* opening_costs
        double outlier_distance
        double min_size
        double max_size
        const double* max_sizes
        const double* demands

    ctypedef struct cymedoids_result:
        size_t size
        double loss
        double lower_bound
        double gap
        int method
        bint converged
        Py_ssize_t n_iter
        Py_ssize_t n_swaps
        Py_ssize_t n_clusters

    ctypedef struct cymedoids_api:
        int version
        size_t size
        int (*pairwise)(
            cymedoids_call* call, const cymedoids_data* data, void* out, int type,
            Py_ssize_t row_stride,
        ) noexcept nogil
        int (*assign)(
            cymedoids_call* call, const cymedoids_data* data, Py_ssize_t n_clusters,
            const Py_ssize_t* medoids, Py_ssize_t* labels, double* distances, double* loss,
        ) noexcept nogil
        int (*update)(
            cymedoids_call* call, const cymedoids_data* data, Py_ssize_t n_clusters,
            const Py_ssize_t* labels, Py_ssize_t* medoids, Py_ssize_t* n_moved,
        ) noexcept nogil
        int (*build)(
            cymedoids_call* call, const cymedoids_data* data, Py_ssize_t n_clusters,
            Py_ssize_t* medoids,
        ) noexcept nogil
        int (*cluster)(
            cymedoids_call* call, const cymedoids_data* data, Py_ssize_t n_clusters,
            const cymedoids_options* options, Py_ssize_t* medoids, Py_ssize_t* labels,
            cymedoids_result* result,
        ) noexcept nogil
        int (*silhouette)(
            cymedoids_call* call, const cymedoids_data* data, Py_ssize_t n_clusters,
            const Py_ssize_t* labels, double* out,
        ) noexcept nogil
        int (*cover)(
            cymedoids_call* call, const cymedoids_data* data, Py_ssize_t n_clusters,
            double* radius, const cymedoids_options* options, Py_ssize_t* medoids,
            Py_ssize_t* labels, cymedoids_result* result,
        ) noexcept nogil

    cymedoids_call cymedoids_new_call()
    cymedoids_options cymedoids_new_options()
    cymedoids_result cymedoids_new_result()
    Py_ssize_t cymedoids_type_size(int type)
    cymedoids_array cymedoids_rows(
        const void* values, int type, Py_ssize_t n_rows, Py_ssize_t n_columns
    )
    cymedoids_data cymedoids_features(cymedoids_array rows, const char* metric)
    cymedoids_data cymedoids_distances(cymedoids_array matrix)
    cymedoids_data cymedoids_costs(cymedoids_array matrix)
    cymedoids_data cymedoids_condensed(const void* values, int type, Py_ssize_t n_points)
    cymedoids_data cymedoids_function(cymedoids_distance distance, void* user, Py_ssize_t n_points)


cdef extern from "cymedoids.h":
    const cymedoids_api* cymedoids_import() except NULL
