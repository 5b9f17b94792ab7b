/* Compiled as C99 and as C++. Exits with the line of the first check that fails. */
#include <cymedoids.h>

#define CHECK(condition) \
    if (!(condition)) return __LINE__

static double gap(Py_ssize_t point, Py_ssize_t candidate, void *user) {
    return (double)(point - candidate) * *(double *)user;
}

int main(void) {
    double values[6] = {1, 2, 3, 4, 5, 6};
    cymedoids_array rows = cymedoids_rows(values, CYMEDOIDS_FLOAT32, 2, 3);
    cymedoids_data features = cymedoids_features(rows, "cosine");
    cymedoids_data condensed = cymedoids_condensed(values, CYMEDOIDS_FLOAT64, 4);
    cymedoids_data function = cymedoids_function(gap, values, 9);
    cymedoids_options options = cymedoids_new_options();
    cymedoids_call call = cymedoids_new_call();

    CHECK(rows.n_rows == 2 && rows.row_stride == 12 && rows.column_stride == 4);
    CHECK(features.kind == CYMEDOIDS_FEATURES && features.size == sizeof features);
    CHECK(features.array.values == values && !features.weights && !features.candidates);
    CHECK(cymedoids_distances(rows).kind == CYMEDOIDS_DISTANCES);
    CHECK(cymedoids_costs(rows).kind == CYMEDOIDS_COSTS);
    CHECK(condensed.n_points == 4 && condensed.array.n_rows == 1 && condensed.array.n_columns == 6);
    CHECK(function.n_points == 9 && function.distance(5, 2, function.user) == 3);
    CHECK(options.n_init == 0 && options.max_iter == -1 && options.time_limit == -1);
    CHECK(call.size == sizeof call && !call.n_threads && !call.poll && !call.message[0]);
    CHECK(cymedoids_new_result().size == sizeof(cymedoids_result));
    return 0;
}
