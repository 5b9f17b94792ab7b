"""Slips that would otherwise give a plausible, wrong answer or an obscure error."""

import numpy as np
import pandas as pd
import pytest

import cymedoids as cm


@pytest.mark.parametrize("n", [5, 200])
@pytest.mark.parametrize("form", [np.asarray, np.float32, pd.DataFrame, np.ndarray.tolist])
def test_distances_given_as_features_are_refused(rng, n, form):
    matrix = form(cm.pairwise(rng.normal(size=(n, 3))))
    with pytest.raises(ValueError, match=r"precomputed.*'l2'"):
        cm.kmedoids(matrix, 2)
    with pytest.raises(ValueError, match="precomputed"):
        cm.silhouette(matrix, np.arange(n) % 2)
    result = cm.kmedoids(matrix, 2, metric="l2")
    assert result.loss == pytest.approx(cm.pairwise(matrix)[:, result.medoids].min(1).sum())


def test_other_square_features_are_not(rng):
    matrix = cm.pairwise(rng.normal(size=(30, 3)))
    asymmetric = matrix * rng.uniform(1, 2, matrix.shape)
    for rows in (matrix[:4, :4], matrix + 1, -matrix, asymmetric, matrix > 1, matrix * 0):
        assert len(cm.kmedoids(rows, 2).medoids) == 2


@pytest.mark.parametrize(("keep", "empty"), [(np.triu, "lower"), (np.tril, "upper")])
def test_a_half_filled_matrix_is_refused(rng, keep, empty):
    half = keep(cm.pairwise(rng.normal(size=(100, 3))))
    with pytest.raises(ValueError, match=f"{empty} triangle"):
        cm.kmedoids(half, 2, metric="precomputed")
    assert cm.kmedoids(half, 2, metric="costs").loss == 0
    half[40, 41] = half[41, 40] = 1
    assert cm.kmedoids(half, 2, metric="precomputed").loss == 0


def test_certify_takes_the_result_of_sfc(rng):
    X = rng.normal(size=(100, 3))
    summary = cm.sfc(X)
    nearest = cm.pairwise(X, X[summary.medoids]).min(axis=1).sum()
    assert nearest < summary.loss
    assert cm.certify(X, summary, max_iter=1).loss == pytest.approx(nearest)
    with pytest.raises(ValueError, match="made with"):
        cm.certify(X * 9, summary)


def test_dask_data_is_never_gathered_unasked():
    data = pytest.importorskip("dask.array").ones((8, 2))
    for call in (cm.sfc, lambda X: cm.silhouette(X, [0, 1] * 4), lambda X: cm.certify(X, [0])):
        with pytest.raises(TypeError, match="compute"):
            call(data)


@pytest.mark.parametrize("labels", [["a", None, "b"], pd.Series(["a", None, "b"], dtype="string")])
def test_missing_labels_are_named(labels):
    with pytest.raises(TypeError, match=r"labels .* none missing"):
        cm.silhouette([0, 1, 2], labels)


def test_text_points_to_gower():
    with pytest.raises(TypeError, match="gower"):
        cm.kmedoids([["a", 1], ["b", 2]], 1)
