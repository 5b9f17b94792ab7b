"""float16, bfloat16 and int8 are read in place, and give the answers of their values in float32."""

import pickle
import tracemalloc

import c_caller as c
import ml_dtypes
import numpy as np
import pytest
from dask import array as da

import cymedoids
from cymedoids import KMedoids, kmedoids, pairwise

HALVES = [np.float16, ml_dtypes.bfloat16]
narrow = pytest.mark.parametrize("dtype", [*HALVES, np.int8])


def rows(rng, dtype, n=300, d=37):
    """Far enough from zero that sums in the narrow type itself would overflow or round."""
    values = rng.normal(size=(5, d))[rng.integers(5, size=n)] + rng.normal(size=(n, d))
    return np.clip(values * 40, -128, 127).astype(dtype)


@pytest.mark.parametrize("dtype", [*HALVES, np.int8])
def test_every_value_is_read_exactly(kernel_level, dtype):
    size = np.dtype(dtype).itemsize
    values = np.arange(256**size).astype(f"u{size}").view(dtype)
    values = values[np.isfinite(values.astype(np.float32))].reshape(-1, 64)
    for layout in (values, np.asfortranarray(values), values[::-1, ::-1]):
        for column in (0, 1, 33, 63):
            D = pairwise(layout[:, [column]], [[-(2.0**-140)]], metric="manhattan")
            assert np.array_equal(D[:, 0], abs(layout[:, column].astype(float) + 2.0**-140))
        wide = layout.astype(np.float64)
        assert not pairwise(layout, wide, metric="chebyshev").diagonal().any()


@narrow
@pytest.mark.parametrize(
    "metric",
    ["euclidean", "cosine", "correlation", "manhattan", "hamming", "jaccard", "dtw", "gower"],
)
def test_distances_are_those_of_float32(kernel_level, dtype, metric, rng):
    X = rows(rng, dtype, n=70)
    expected = pairwise(X.astype(np.float32), metric=metric)
    for layout in (X, np.asfortranarray(X), X.repeat(2, axis=1)[:, ::2]):
        found = pairwise(layout, metric=metric)
        assert found.dtype == expected.dtype
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_a_bad_value_is_named(kernel_level, dtype, value, name, rng):
    X = rows(rng, dtype)
    X[201, 5] = value
    with pytest.raises(ValueError, match=rf"\[201, 5\] is {name}"):
        kmedoids(X, 3)


@pytest.mark.parametrize("factor", [1e-30, 1e30])
def test_extreme_bfloat16_keeps_its_squares(factor, rng):
    X = (rng.normal(size=(20, 3)) * factor).astype(ml_dtypes.bfloat16)
    np.testing.assert_allclose(pairwise(X), pairwise(X.astype(np.float64)), rtol=1e-12)


@narrow
def test_every_function_agrees_with_float32(dtype, method, rng):
    X = rows(rng, dtype, n=120)
    wide = X.astype(np.float32)
    for options in ({}, {"scale": True}, {"metric": "cosine"}):
        found, expected = (
            kmedoids(x, 5, method=method, random_state=0, **options) for x in (X, wide)
        )
        assert (found.loss, found.medoids.tolist()) == (expected.loss, expected.medoids.tolist())
        np.testing.assert_array_equal(found.predict(X), expected.predict(wide))


@narrow
@pytest.mark.parametrize("function", [cymedoids.sfc, cymedoids.choose_k])
def test_finding_k_agrees_with_float32(dtype, function, rng):
    X = rows(rng, dtype, n=120)
    found, expected = (function(x, random_state=0) for x in (X, X.astype(np.float32)))
    found, expected = (getattr(each, "best", each) for each in (found, expected))
    assert (found.loss, found.medoids.tolist()) == (expected.loss, expected.medoids.tolist())


@pytest.mark.parametrize("dtype", HALVES)
def test_a_matrix_of_halves(dtype, rng):
    D = pairwise(rows(rng, np.float32, n=60)).astype(dtype)
    expected = kmedoids(D.astype(np.float32), 4, metric="precomputed", random_state=0)
    for form in (D, np.asfortranarray(D), D[np.triu_indices(60, 1)]):
        assert kmedoids(form, 4, metric="precomputed", random_state=0).loss == expected.loss


@narrow
def test_a_mapped_file_is_not_copied(dtype, rng, tmp_path):
    rows(rng, dtype, n=4000, d=500).tofile(tmp_path / "rows")
    X = np.memmap(tmp_path / "rows", dtype, "r").reshape(-1, 500)
    KMedoids(2).fit(X[:10])  # imports
    tracemalloc.start()
    model = KMedoids(5, metric="cosine", method="sample", random_state=0).fit(X)
    labels = model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4
    np.testing.assert_array_equal(labels, model.labels_)


@narrow
@pytest.mark.parametrize("n", [300, 30_000])
def test_dask_agrees_with_float32(dtype, n, rng):
    X = rows(rng, dtype, n=n, d=6)
    lazy, wide = (da.from_array(x, chunks=(n // 3, -1)) for x in (X, X.astype(np.float32)))
    found, expected = (KMedoids(4, random_state=0).fit(x) for x in (lazy, wide))
    assert found.inertia_ == expected.inertia_
    np.testing.assert_array_equal(found.predict(lazy), expected.predict(wide))
    np.testing.assert_array_equal(found.transform(lazy), expected.transform(wide))


@narrow
def test_from_c(dtype, rng):
    X = rows(rng, dtype, n=50)
    for layout in (X, np.asfortranarray(X)):
        found = c.pairwise(c.data(layout, "cosine", candidates=X[:9]), (50, 9), "float32")
        np.testing.assert_array_equal(found, pairwise(X.astype(np.float32), X[:9], metric="cosine"))


def test_a_result_opens_without_the_package_of_bfloat16(rng):
    assert b"ml_dtypes" not in pickle.dumps(kmedoids(rows(rng, ml_dtypes.bfloat16), 3))


def test_int8_bits_have_the_distances_of_any_bits(rng):
    X = rng.integers(2, size=(20, 70))
    for metric in ("hamming", "jaccard", "tanimoto"):
        np.testing.assert_array_equal(
            pairwise(X.astype(np.int8), metric=metric), pairwise(X, metric=metric), strict=True
        )
