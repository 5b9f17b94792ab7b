"""Strings under RapidFuzz's scorers."""

import functools
import subprocess
import sys

import numpy as np
import pytest

import cymedoids as cm

rapidfuzz = pytest.importorskip("rapidfuzz")
Levenshtein = rapidfuzz.distance.Levenshtein
FAMILIES = [
    "Levenshtein",
    "DamerauLevenshtein",
    "Hamming",
    "Indel",
    "Jaro",
    "JaroWinkler",
    "LCSseq",
    "OSA",
    "Prefix",
]


def some_strings(rng, letters="abcd"):
    lengths = [0, 0, 1, 64, 65, 150, *rng.integers(1, 40, 90)]
    return ["".join(letters[c] for c in rng.integers(len(letters), size=n)) for n in lengths]


def one_by_one(scorer, X, Y, **params):
    return np.array([[scorer(x, y, **params) for y in Y] for x in X])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", ["distance", "normalized_distance"])
def test_a_scorer_gives_its_values_in_any_tile(rng, family, kind):
    scorer, words = getattr(getattr(rapidfuzz.distance, family), kind), some_strings(rng)
    whole = cm.pairwise(words, metric=scorer)
    np.testing.assert_allclose(whole, one_by_one(scorer, words, words), 1e-7)
    assert (whole == whole.T).all()
    for rows in (slice(7, 8), slice(3, 40)):
        assert (cm.pairwise(words[rows], words, metric=scorer) == whole[rows]).all()
        assert (cm.pairwise(words, words[rows], metric=scorer) == whole[:, rows]).all()


@pytest.mark.parametrize("letters", ["aé\0ÿ", "a漢🙂\ud800\0"])
def test_any_script(rng, letters):
    words, plain = some_strings(rng, letters), some_strings(rng)
    for others in (words, plain):
        expected = one_by_one(Levenshtein.distance, words, others)
        assert (cm.pairwise(words, others, metric="levenshtein") == expected).all()


def test_weights_may_make_it_asymmetric(rng, method):
    words, params = some_strings(rng)[6:50], {"weights": (1, 3, 2)}
    D = one_by_one(Levenshtein.distance, words, words, **params)
    assert (cm.pairwise(words, metric="levenshtein", metric_params=params) == D).all()
    result = cm.kmedoids(words, 3, metric=Levenshtein.distance, metric_params=params, method=method)
    assert result.loss == D[:, result.medoids].min(axis=1).sum()


@pytest.mark.parametrize(
    ("data", "params", "expected"),
    [
        (["Oslo", "OSLO"], {"processor": str.lower}, 0),
        (["Oslo", "Bergen"], {"score_cutoff": 2}, 3),
        ([["to", "be"], ["not", "to", "be"]], {}, 1),
        ([b"Oslo", b"Olso"], {}, 2),
        (np.array(["Oslo", "Olso"]), {}, 2),
        (np.array([["Oslo"], ["Olso"]]), {}, 2),
        ({"town": ["12", "13"]}, {}, 1),
    ],
)
def test_what_else_a_scorer_takes(data, params, expected):
    assert cm.pairwise(data, metric=Levenshtein.distance, metric_params=params)[0, 1] == expected


def test_a_wrapped_scorer_is_called_as_it_is():
    @functools.wraps(Levenshtein.distance)
    def doubled(a, b):
        return 2 * Levenshtein.distance(a, b)

    assert cm.pairwise(["a", "b"], metric=doubled)[0, 1] == 2


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_column_of_strings(library):
    frame = pytest.importorskip(library).DataFrame({"name": ["Ann", "Anne", "Robert", None]})
    for data in (frame[:3], frame["name"][:3]):
        result = cm.kmedoids(data, 2, metric="levenshtein", init=[0, 2])
        assert result.predict(["Rupert"]) == result.predict({"name": "Bert"}) == [1]
    for data in (frame, frame["name"]):
        with pytest.raises(ValueError, match=r"data\[3\] is missing"):
            cm.kmedoids(data, 2, metric="levenshtein")


@pytest.mark.parametrize(
    ("data", "metric", "params", "message"),
    [
        (["a"], Levenshtein.similarity, {}, "similarity"),
        (["a"], rapidfuzz.distance.JaroWinkler.normalized_similarity, {}, "similarity"),
        (["a"], rapidfuzz.fuzz.ratio, {}, "similarity"),
        (["a", 5], "levenshtein", {}, r"X\[1\] must be a string"),
        (["a", np.nan], "levenshtein", {}, r"X\[1\] is missing"),
        ("word", "levenshtein", {}, "list of strings"),
        ({"a": ["x"], "b": ["y"]}, "levenshtein", {}, "one column"),
        (["a", "bc"], rapidfuzz.distance.Hamming.distance, {"pad": False}, "one length"),
    ],
)
def test_bad_input(data, metric, params, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cm.pairwise(data, metric=metric, metric_params=params)


def test_the_extra_is_named():
    program = (
        "import sys, cymedoids as cm; sys.modules['rapidfuzz'] = None; "
        "cm.pairwise(['a'], metric='levenshtein')"
    )
    error = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "pip install 'cymedoids[strings]'" in error


@pytest.mark.parametrize("letters", ["ab", "abcdefghijklmnopqrstuvwxyz\0é\xff"])
def test_short_strings_get_the_same_distances_as_from_rapidfuzz(rng, kernel_level, letters):
    lengths = [*range(36), 31, 32, 33, 64, 65, 300] * 4
    words = ["".join(letters[i] for i in rng.integers(len(letters), size=n)) for n in lengths]
    expected = np.array([[Levenshtein.distance(a, b) for b in words] for a in words])
    assert (cm.pairwise(words, metric="levenshtein") == expected).all()
    assert (cm.pairwise(words[30:35], words, metric="levenshtein") == expected[30:35]).all()
    assert (cm.pairwise(words, words[:3], metric=Levenshtein.distance) == expected[:, :3]).all()
