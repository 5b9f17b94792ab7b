"""PAM, the silhouette and Gower's distance give the answers that record.py took from R."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from r_cases import K_MIXED, METRICS, MIXED, POINTS
from scipy.spatial.distance import pdist, squareform

import cymedoids as cm

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text())


def without_ties(medoid_of_row):
    """Both rows of a cluster of two are as good, and rounding picks one. Take the first."""
    _, first, cluster, sizes = np.unique(
        medoid_of_row, return_index=True, return_inverse=True, return_counts=True
    )
    return np.where(sizes[cluster] == 2, first[cluster], medoid_of_row).tolist()


def assert_pam_agrees(answer, data, k, **metric):
    pam = partial(cm.kmedoids, data, k, method="pam", **metric)
    assert [pam(max_iter=0).loss] == pytest.approx(answer["start_loss"], rel=1e-12)
    result = pam()
    assert [result.loss] == pytest.approx(answer["loss"], rel=1e-12)
    assert without_ties(result.medoids[result.labels]) == without_ties(answer["medoid_of_row"])
    if k > 1:
        mean = cm.silhouette(data, result.labels, **metric).mean()
        assert [mean] == pytest.approx(answer["silhouette"], rel=1e-11)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("name", "k"), [(name, k) for name in POINTS for k in POINTS[name][1]])
def test_pam(name, k, metric, kernel_level):
    rows, answer = POINTS[name][0], ANSWERS[f"{name}, {metric}, {k}"]
    assert_pam_agrees(answer, rows, k, metric=metric)
    condensed = pdist(rows, metric.replace("manhattan", "cityblock"))
    assert_pam_agrees(answer, condensed, k, metric="precomputed")


@pytest.mark.parametrize("name", MIXED)
def test_daisy(name, kernel_level):
    rows, types, weights = MIXED[name]
    gower = {"metric": "gower", "metric_params": {"types": types, "weights": weights}}
    distances = squareform(cm.pairwise(rows, **gower))
    np.testing.assert_allclose(distances, ANSWERS[name]["distances"], rtol=0, atol=1e-14)
    assert_pam_agrees(ANSWERS[name], rows, K_MIXED, **gower)
