"""The default values of k: 2 to 20, and more as long as the score is still to rise."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from cymedoids._choose_k.plan import LARGEST_K
from cymedoids._choose_k.scores import Scorer
from cymedoids._choose_k.sweep import Sweep, search_among
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.subsets import subset_of
from cymedoids._sampling import draw_sample

N_FIRST_KS = 19
NEAR_THE_END = 2  # the last few searches may have been unlucky

# A gain is a share of what the score lacked to 1. Without groups, scores wander by less.
LEAST_GAIN_OF_A_STRETCH = 0.02
LEAST_GAIN_OF_A_SCOUT = 0.1
SCORE_OF_COPIES = 0.5  # which any rounded data approaches as k grows, so it is no gain

# Far below the number of groups, the curve may be level or even fall. So these are tried ahead.
SCOUTED_KS = (32, 50, 80, 128)
SCOUTED_ROWS = 1000
FEWEST_ROWS_PER_SCOUTED_MEDOID = 4


def first_ks(n_fixed: int, most: int) -> list[int]:
    first = max(2, n_fixed)
    return list(range(first, max(first, min(first + N_FIRST_KS - 1, most)) + 1))


def further_ks(
    scores: Mapping[int, float], most: int, sweep: Sweep, scorer: Scorer
) -> Iterator[list[int]]:
    """Stretches of k. The caller adds each one's scores before it asks for the next."""
    most, has_scouted = min(most, LARGEST_K), False
    trivial = SCORE_OF_COPIES if scorer.least_width else -1
    while (last := max(scores)) < most and sweep.deadline.seconds_left() > 0:
        stretch = math.ceil(last / 4)
        end = last + stretch
        if not _is_rising(scores, stretch, trivial):
            if has_scouted:
                return
            has_scouted, end = True, _scout(max(_best(scores, last), trivial), last, sweep, scorer)
        if end > last:
            yield list(range(last + 1, min(end, most) + 1))


def _best(scores: Mapping[int, float], last: int) -> float:
    return max((s for k, s in scores.items() if k <= last and not math.isnan(s)), default=-1)


def _gains(before: float, after: float, least_gain: float) -> bool:
    return after - before > least_gain * (1 - before)


def _is_rising(scores: Mapping[int, float], stretch: int, trivial: float) -> bool:
    last = max(scores)
    best = _best(scores, last)
    return best > _best(scores, last - NEAR_THE_END - 1) and _gains(
        max(_best(scores, last - stretch), trivial), best, LEAST_GAIN_OF_A_STRETCH
    )


def _scout(best: float, last: int, sweep: Sweep, scorer: Scorer) -> int:
    """The k beyond `last` that scores best on a sample, if clearly above `best`; else `last`."""
    among = _scouted(sweep.plan.dataset.distances, sweep.seed)
    most = min(among.n_points // FEWEST_ROWS_PER_SCOUTED_MEDOID, among.n_eligible)
    ks = [k for k in SCOUTED_KS if last < k <= most]
    if not ks:
        return last
    searches = (search_among(among, k, sweep.call, random_state=sweep.seed) for k in ks)
    scout = replace(scorer, distances=among, sample=None, min_size=lambda k: 0)
    scored = scout.scored(map(scout.partition, searches))
    score, k = max((score, len(found.medoids)) for found, score in scored)
    return k if _gains(best, score, LEAST_GAIN_OF_A_SCOUT) else last


def _scouted(distances: Distances, seed: int) -> Distances:
    if max(distances.n_points, distances.n_candidates) <= SCOUTED_ROWS:
        return distances
    rows, weights = draw_sample(distances.n_points, distances.weights, SCOUTED_ROWS, seed)
    sites = None
    if not distances.same_points:
        sites = draw_sample(distances.n_candidates, None, SCOUTED_ROWS, seed).rows
    among = subset_of(distances, rows, sites)
    return among if weights is None else among.weighted(weights)
