"""Exchange medoids for other candidates until no exchange helps.

A round first screens every candidate, on all the threads. Classic PAM then makes the best exchange;
the eager search, like FasterPAM, makes all that it finds among a shortlist. Each is confirmed from
the distances, and only a screening that finds nothing counts as convergence.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memset

from cymedoids._core.assignment cimport assign
from cymedoids._core.runtime.ordering cimport sort_indices, tie_width
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport memory_mark, release_since
from cymedoids._core.runtime.views cimport copy, fill, new_doubles, new_indices, view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport Picks, listing
from cymedoids._core.solvers.clustering cimport AUTO_START, PAM, RANDOM
from cymedoids._core.solvers.swap.job cimport (
    EVERY_TECHNIQUE,
    MIRROR,
    REMOTE_GROUPS,
    SAMPLE_START,
    TABLE,
    THINNED_START,
    SwapJob,
    Technique,
    uses,
)
from cymedoids._core.solvers.swap.list_search cimport (
    FINISHED,
    OUTGROWN,
    TOO_LONG,
    Outcome,
    lists_may_pay,
    search_by_lists,
)
from cymedoids._core.solvers.swap.table_search cimport search_by_table
from cymedoids._core.solvers.swap.warm_starts cimport has_crowds, sample_uniformly, thin_crowds
from cymedoids._core.source.base cimport is_eligible, picks_of, subset
from cymedoids._core.source.symmetry cimport mirror_of
from cymedoids._core.sums cimport distance_sums

cdef enum:
    FEWEST_POINTS = 1000  # for a warm start
    ROUNDS_ON_A_SAMPLE = 2
    ROUNDS_WITHOUT_CROWDS = 8
    ROUNDS_TO_SETTLE = 2
    FEW_ROUNDS = 10  # a lower limit asks for a short search, to which guesses would add


cdef void find_single_medoid(Team* team, Source* source, Clustering* result) noexcept nogil:
    """With one medoid there is no second nearest, and one exchange reaches the optimum."""
    cdef double[::1] totals = new_doubles(team, source.n_candidates)
    cdef double bar
    cdef intp j
    distance_sums(team, source, totals)
    if team.status:
        return
    for j in range(totals.shape[0]):
        if j != result.medoids[0] and not is_eligible(source, j):
            totals[j] = INFINITY
    bar = totals[kernels.first_smallest(&totals[0], False, totals.shape[0])]
    bar += tie_width(bar)
    if totals[result.medoids[0]] > bar:
        j = 0
        while totals[j] > bar:
            j += 1
        result.medoids[0] = j
        result.n_swaps += 1
    result.n_iter += 1


cdef void search_briefly(
    SwapJob* job, Source* source, const Options* options, intp[::1] medoids
) noexcept nogil:
    """A search within a job, for its medoids alone."""
    cdef int64_t mark = memory_mark(job.team)
    cdef SwapJob brief = job[0]
    cdef Clustering found
    memset(&found, 0, sizeof(Clustering))
    found.medoids, brief.source, brief.options, brief.result = &medoids[0], source, options, &found
    brief.may_guess, brief.is_warm_start = False, True
    run_engines(&brief)
    job.result.n_swaps += found.n_swaps
    release_since(job.team, mark)


cdef void search_sample(SwapJob* job, const double[::1] weights, intp rounds) noexcept nogil:
    """Improve the medoids among themselves and the points of positive weight."""
    cdef Team* team = job.team
    cdef intp n = weights.shape[0], k = job.options.n_clusters, count = 0, point, slot
    cdef intp[::1] medoids = view(job.result.medoids, k), sample_medoids = new_indices(team, k)
    cdef intp[::1] points = new_indices(team, n), slots = new_indices(team, n)
    cdef double[::1] sample_weights = new_doubles(team, n)
    if team.status:
        return
    fill(slots, -1)
    for slot in range(k):
        slots[medoids[slot]] = slot
    for point in range(n):
        if slots[point] >= 0:
            sample_medoids[slots[point]] = count
        points[count], sample_weights[count] = point, weights[point]
        count += slots[point] >= 0 or weights[point] > 0
    cdef Picks sampled = listing(&points[0], count)
    cdef Source sample = subset(team, job.source, sampled, sampled)
    cdef Options options = job.options[0]
    sample.weights, options.max_iter = &sample_weights[0], rounds
    search_briefly(job, &sample, &options, sample_medoids)
    for slot in range(k):
        medoids[slot] = points[sample_medoids[slot]]


cdef void warm_start(SwapJob* job, Technique kind) noexcept nogil:
    cdef int64_t mark = memory_mark(job.team)
    cdef double[::1] weights = new_doubles(job.team, job.source.n_points)
    if kind == SAMPLE_START and sample_uniformly(job, weights):
        search_sample(job, weights, ROUNDS_ON_A_SAMPLE)
    elif kind == THINNED_START and thin_crowds(job, weights):
        search_sample(job, weights, ROUNDS_WITHOUT_CROWDS)
    release_since(job.team, mark)


cdef void run_engines(SwapJob* job) noexcept nogil:
    """For at least two medoids: any warm starts, then the lists if they pay, or else the table."""
    cdef Source* source = job.source
    cdef Source mirror = mirror_of(job.team, source)
    cdef bint may_sample = job.may_guess and source.same_points and source.n_points >= FEWEST_POINTS
    cdef bint may_thin = may_sample
    cdef Outcome outcome = OUTGROWN if lists_may_pay(job) else TOO_LONG
    cdef int64_t mark = memory_mark(job.team)
    cdef intp n_swaps
    job.mirror = &mirror if mirror.flipped != source.flipped and uses(job, MIRROR) else source
    if may_sample and job.options.start in (AUTO_START, RANDOM):
        warm_start(job, SAMPLE_START)
    if may_thin and outcome == OUTGROWN and has_crowds(job):
        warm_start(job, THINNED_START)
        may_thin = False
    while outcome == OUTGROWN:
        n_swaps = job.result.n_swaps
        outcome = search_by_lists(job)
        release_since(job.team, mark)
        if outcome == OUTGROWN and job.result.n_swaps == n_swaps:
            job.mirror = source  # only a misleading mirror makes lists grow without an exchange
        if outcome != FINISHED and may_thin:
            warm_start(job, THINNED_START)
            may_thin = False
    if outcome == TOO_LONG:
        job.used |= TABLE
        search_by_table(job)


cdef bint serve_remote_group(SwapJob* job) noexcept nogil:
    """Hold `entering` in place of `leaving` while the others settle. Returns whether it helped."""
    cdef Team* team = job.team
    cdef intp k = job.options.n_clusters, held = job.options.n_fixed, slot
    cdef intp[::1] medoids = view(job.result.medoids, k), trial = new_indices(team, k)
    cdef intp[::1] labels = new_indices(team, job.source.n_points)
    cdef Options options = job.options[0]
    if team.status:
        return False
    for slot in range(k):
        trial[slot] = medoids[held] if medoids[slot] == job.leaving else medoids[slot]
    trial[held], options.n_fixed, options.max_iter = job.entering, held + 1, ROUNDS_TO_SETTLE
    if options.n_fixed < k:
        search_briefly(job, job.source, &options, trial)
    cdef double loss = assign(team, job.source, picks_of(trial), labels)
    if team.status or not loss < job.result.loss - tie_width(loss):
        return False
    copy(medoids, trial)
    return True


cdef int swap_search_with(
    Team* team, Source* source, const Options* options, Clustering* result, int allowed
) noexcept nogil:
    """`swap_search` with a set of techniques. Returns those that it used."""
    cdef int64_t mark = memory_mark(team)
    cdef intp k = options.n_clusters
    # Given medoids may be good already, and a guess could make them worse.
    cdef bint may_guess = (
        options.method != PAM and options.n_given < k and not 0 <= options.max_iter < FEW_ROUNDS
    )
    cdef SwapJob job = SwapJob(
        team, source, source, options, result, may_guess, is_warm_start=False, allowed=allowed,
        used=0, seeks_remote=may_guess and source.same_points, leaving=-1, entering=-1,
    )
    if k == options.n_fixed or k == source.n_candidates or k == 1:
        if k > options.n_fixed and k == 1:
            find_single_medoid(team, source, result)
        sort_indices(view(result.medoids + options.n_fixed, k - options.n_fixed))
        result.loss = assign(
            team, source, listing(result.medoids, k), view(result.labels, source.n_points)
        )
        result.converged = not team.status
    else:
        run_engines(&job)
        while job.entering >= 0 and uses(&job, REMOTE_GROUPS) and serve_remote_group(&job):
            release_since(team, mark)
            job.may_guess, job.entering, result.converged = False, -1, False
            run_engines(&job)
    release_since(team, mark)
    return job.used


cdef void swap_search(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """Improve `result.medoids`, and fill in the labels and the loss unless it is stopped."""
    swap_search_with(team, source, options, result, EVERY_TECHNIQUE)
