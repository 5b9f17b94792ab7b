"""The table of functions that include/cymedoids.h describes. Nothing in it may take the GIL."""

from cpython.pycapsule cimport PyCapsule_New
from libc.float cimport FLT_MAX
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t
from libc.stdio cimport snprintf
from libc.string cimport strcmp

cimport cymedoids.capi as c
from cymedoids._capi.arguments cimport (
    FIRST_CALL_SIZE,
    FIRST_RESULT_SIZE,
    check_at_least,
    check_layout,
    check_pointer,
    has_size,
    read_data,
    read_struct,
)
from cymedoids._capi.options cimport check_n_clusters, names_candidates, read_options, write_result
from cymedoids._core.assignment cimport find_nearest, settle_labels
from cymedoids._core.checks cimport check_indices, require
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.team cimport (
    CANCELLED,
    NO_MEMORY,
    Progress,
    Team,
    allocate,
    close_team,
    memory_mark,
    open_team,
    release_since,
)
from cymedoids._core.runtime.views cimport fill, flag, new_flags, view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport FLOAT32, FLOAT64, Picks, listing, part, real_size, span
from cymedoids._core.solvers.capacitated.limits cimport Limits
from cymedoids._core.solvers.capacitated.search cimport solve_within_limits
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.solvers.solve cimport solve
from cymedoids._core.source.base cimport FEATURES, Source, subset
from cymedoids._core.source.forbidden cimport admit_infinity, require_served
from cymedoids._core.source.lookalikes cimport refuse_distances
from cymedoids._core.source.matrix cimport check_distances, fill_matrix
from cymedoids._core.update cimport update_medoids
from cymedoids._core.solvers.cover.search cimport cover as search_cover
from cymedoids._core.silhouette cimport silhouette as write_silhouettes

from cymedoids import _validation

cdef intp STRIP_ROWS = 256
cdef int default_threads = _validation.check_threads(None)
cdef int most_threads = _validation.check_threads(_validation.MAX_THREADS)


cdef int poll_caller(void* context, const Progress* progress) noexcept nogil:
    cdef const c.cymedoids_call* call = <const c.cymedoids_call*>context
    cdef c.cymedoids_progress shown = c.cymedoids_progress(
        progress.stage, progress.done, progress.total, progress.loss
    )
    return call.poll(&shown, call.user)


cdef bint check_medoids(
    Team* team, const intp* medoids, intp k, const Source* source
) noexcept nogil:
    return check_pointer(team, "medoids", medoids) and check_indices(
        team, "medoids", view(medoids, k), source.n_candidates, True
    )


cdef bint check_labels(Team* team, const intp* labels, intp k, const Source* source) noexcept nogil:
    return check_pointer(team, "labels", labels) and check_indices(
        team, "labels", view(labels, source.n_points), k, False
    )


cdef bint begin(
    Team* team, c.cymedoids_call* given, const c.cymedoids_data* data, Source* source
) noexcept nogil:
    """Open the team and make the source. `end` must follow, whatever this returns."""
    cdef c.cymedoids_call call = c.cymedoids_new_call()
    cdef int n_threads = given.n_threads if has_size(given, FIRST_CALL_SIZE) else 0
    open_team(team, min(n_threads, most_threads) or default_threads, NULL, given)
    if given != NULL and not (
        read_struct(team, "call", given, &call, sizeof(call), FIRST_CALL_SIZE)
        and check_at_least(team, "call->n_threads", n_threads, 0)
    ):
        return False
    if call.poll != NULL:
        team.poll, team.poll_on_report = poll_caller, True
    return read_data(team, data, source)


cdef int end(Team* team, c.cymedoids_call* call) noexcept nogil:
    cdef const char* message = team.message  # empty unless something failed
    cdef int status = c.CYMEDOIDS_BAD_INPUT if team.status else c.CYMEDOIDS_OK
    close_team(team)
    if team.status == NO_MEMORY:
        status = c.CYMEDOIDS_NO_MEMORY
    elif team.status == CANCELLED:
        status, message = c.CYMEDOIDS_CANCELLED, "the call was cancelled"
    if has_size(call, FIRST_CALL_SIZE):
        snprintf(call.message, c.CYMEDOIDS_MESSAGE_SIZE, "%.319s", message)
    return status


cdef void fill_other_precision(
    Team* team, const Source* source, char* out, intp row_stride
) noexcept nogil:
    """The distances have one precision, which the data decides. Convert them a strip at a time."""
    cdef intp m = source.n_candidates, size = real_size(source.single), number, r
    cdef char* values = <char*>allocate(team, min(STRIP_ROWS, source.n_points), m * size)
    cdef int64_t mark = memory_mark(team)
    cdef const char* line
    cdef Source strip
    cdef Picks rows
    for number in range(ceil_div(source.n_points, STRIP_ROWS)):
        rows = part(span(0, source.n_points), number * STRIP_ROWS, STRIP_ROWS)
        strip = subset(team, source, rows, span(0, m))
        if not team.status:
            fill_matrix(team, &strip, values, m)
        for r in range(rows.count):
            line = values + r * m * size
            if team.status or not require(
                team, source.single or kernels.largest_magnitude(line, FLOAT64, m) <= FLT_MAX,
                "a distance is too large for CYMEDOIDS_FLOAT32; ask for CYMEDOIDS_FLOAT64",
            ):
                return
            kernels.copy_lines(
                &line, 1, FLOAT32 if source.single else FLOAT64, size, span(0, m), False,
                not source.single, out + (rows.first + r) * row_stride, 0,
            )
        release_since(team, mark)


cdef int pairwise(
    c.cymedoids_call* call, const c.cymedoids_data* data, void* out, int type, intp row_stride
) noexcept nogil:
    cdef intp size = c.cymedoids_type_size(type)
    cdef c.cymedoids_array matrix
    cdef Team team
    cdef Source source
    if not begin(&team, call, data, &source) or not require(
        &team, type == c.CYMEDOIDS_FLOAT64 or type == c.CYMEDOIDS_FLOAT32,
        "type must be CYMEDOIDS_FLOAT64 or CYMEDOIDS_FLOAT32, not %d", type,
    ):
        return end(&team, call)
    matrix = c.cymedoids_array(out, type, source.n_points, source.n_candidates, row_stride, size)
    check_at_least(&team, "row_stride, in bytes,", row_stride, source.n_candidates * size)
    if check_layout(&team, "out", &matrix):
        if size == real_size(source.single):
            fill_matrix(&team, &source, out, row_stride // size)
        else:
            fill_other_precision(&team, &source, <char*>out, row_stride)
    return end(&team, call)


cdef int assign(
    c.cymedoids_call* call, const c.cymedoids_data* data, intp k, const intp* medoids,
    intp* labels, double* distances, double* loss,
) noexcept nogil:
    cdef Team team
    cdef Source source
    cdef double total
    if not (
        begin(&team, call, data, &source)
        and check_n_clusters(&team, k, &source)
        and check_medoids(&team, medoids, k, &source)
        and check_pointer(&team, "labels", labels)
    ):
        return end(&team, call)
    if distances == NULL:
        distances = <double*>allocate(&team, source.n_points, sizeof(double))
    cdef bint has_infinity = admit_infinity(&team, &source)
    find_nearest(
        &team, &source, span(0, source.n_points), listing(medoids, k),
        view(labels, source.n_points), view(distances, source.n_points),
    )
    if has_infinity and not team.status:
        require_served(&team, &source, view(distances, source.n_points))
    if not team.status:
        total = settle_labels(
            &source, listing(medoids, k), view(labels, source.n_points),
            view(distances, source.n_points),
        )
        if loss != NULL:
            loss[0] = total
    return end(&team, call)


cdef int update(
    c.cymedoids_call* call, const c.cymedoids_data* data, intp k, const intp* labels,
    intp* medoids, intp* n_moved,
) noexcept nogil:
    cdef Team team
    cdef Source source
    cdef flag[::1] open_to_change
    cdef intp count
    if not (
        begin(&team, call, data, &source)
        and check_n_clusters(&team, k, &source)
        and check_labels(&team, labels, k, &source)
        and check_medoids(&team, medoids, k, &source)
    ):
        return end(&team, call)
    check_distances(&team, &source)  # first, so that nothing can fail once medoids have moved
    open_to_change = new_flags(&team, k)
    if not team.status:
        fill(open_to_change, True)
        count = update_medoids(
            &team, &source, view(labels, source.n_points), view(medoids, k), open_to_change
        )
        if n_moved != NULL:
            n_moved[0] = count
    return end(&team, call)


cdef inline bint counts_clusters(const c.cymedoids_result* result) noexcept nogil:
    return result != NULL and result.size > FIRST_RESULT_SIZE


cdef bint check_search(
    Team* team, const c.cymedoids_data* data, const Source* source, intp* medoids, intp* labels,
    c.cymedoids_result* result,
) noexcept nogil:
    if result != NULL:  # only the size matters: the rest may be left from an earlier call
        require(
            team, has_size(result, FIRST_RESULT_SIZE),
            "result->size is %zu; make the struct with cymedoids_new_result", result.size,
        )
    if source.kind == FEATURES and source.same_points and strcmp(data.metric, "euclidean") == 0:
        refuse_distances(team, &source.points)
    return check_pointer(team, "medoids", medoids) and check_pointer(team, "labels", labels)


cdef void run_solver(
    Team* team, const c.cymedoids_data* data, Source* source, intp k,
    const c.cymedoids_options* given, intp* medoids, intp* labels, c.cymedoids_result* result,
) noexcept nogil:
    cdef Options options
    cdef Limits limits
    cdef Clustering found
    if (
        check_search(team, data, source, medoids, labels, result)
        and read_options(team, given, data, source, k, &options, &limits, medoids, False)
        and require(team, k or counts_clusters(result), "n_clusters is 0, so a result is needed")
    ):
        found.medoids, found.labels, found.loss = medoids, labels, NAN
        if limits.min_size != 0 or limits.max_size != INFINITY or limits.max_sizes != NULL:
            solve_within_limits(team, source, &options, &limits, &found)
        else:
            solve(team, source, &options, &found)
        if result != NULL and not team.status:
            write_result(&found, result)


cdef int build(
    c.cymedoids_call* call, const c.cymedoids_data* data, intp k, intp* medoids
) noexcept nogil:
    cdef c.cymedoids_options options = c.cymedoids_new_options()
    cdef Team team
    cdef Source source
    cdef intp* labels
    options.method, options.max_iter = c.CYMEDOIDS_METHOD_PAM, 0
    if begin(&team, call, data, &source):
        labels = <intp*>allocate(&team, source.n_points, sizeof(intp))
        run_solver(&team, data, &source, k, &options, medoids, labels, NULL)
    return end(&team, call)


cdef int cluster(
    c.cymedoids_call* call, const c.cymedoids_data* data, intp k,
    const c.cymedoids_options* options, intp* medoids, intp* labels, c.cymedoids_result* result,
) noexcept nogil:
    cdef Team team
    cdef Source source
    if begin(&team, call, data, &source):
        run_solver(&team, data, &source, k, options, medoids, labels, result)
    return end(&team, call)


cdef int cover(
    c.cymedoids_call* call, const c.cymedoids_data* data, intp k, double* radius,
    const c.cymedoids_options* given, intp* medoids, intp* labels, c.cymedoids_result* result,
) noexcept nogil:
    cdef Team team
    cdef Source source
    cdef Options options
    cdef Limits limits
    cdef Clustering found
    cdef double reached
    if (
        begin(&team, call, data, &source)
        and check_search(&team, data, &source, medoids, labels, result)
        and check_pointer(&team, "radius", radius)
        and read_options(&team, given, data, &source, k, &options, &limits, medoids, True)
        and require(&team, k or counts_clusters(result), "n_clusters is 0, so a result is needed")
        and (k or require(&team, radius[0] >= 0, "radius must be at least 0, not %g", radius[0]))
    ):
        found.medoids, found.labels = medoids, labels
        reached = search_cover(
            &team, &source, &options, 0 if k else radius[0], names_candidates(given), &found,
            NULL,
        )
        if not team.status:
            radius[0] = reached
            if result != NULL:
                write_result(&found, result)
    return end(&team, call)


cdef int silhouette(
    c.cymedoids_call* call, const c.cymedoids_data* data, intp k, const intp* labels, double* out
) noexcept nogil:
    cdef Team team
    cdef Source source
    if (
        begin(&team, call, data, &source)
        and require(
            &team, source.same_points,
            "a silhouette needs the distances among the points, not to sites",
        )
        and check_n_clusters(&team, k, &source)
        and check_labels(&team, labels, k, &source)
        and check_pointer(&team, "out", out)
    ):
        write_silhouettes(&team, &source, labels, k, out)
    return end(&team, call)


cdef c.cymedoids_api table = c.cymedoids_api(
    c.CYMEDOIDS_API_VERSION, sizeof(c.cymedoids_api),
    pairwise, assign, update, build, cluster, silhouette, cover,
)
capsule = PyCapsule_New(&table, c.CYMEDOIDS_CAPSULE_NAME, NULL)
