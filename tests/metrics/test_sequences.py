"""Series under edit distances, and sequences of states."""

import numpy as np
import pytest

import cymedoids as cm


def distances(X, Y=None, *, metric, **params):
    return cm.pairwise(X, Y, metric=metric, metric_params=params)


def cheapest_path(a, b, window, moves, edge=np.inf):
    """`moves(i, j)` gives the costs of coming from the diagonal, from above and from the left."""
    table = np.zeros((len(a) + 1, len(b) + 1))
    table[1:, 0], table[0, 1:] = (edge * np.arange(1, len(side) + 1) for side in (a, b))
    for i, j in np.ndindex(len(a), len(b)):
        before = table[i, j], table[i, j + 1], table[i + 1, j]
        inside = -window - max(0, len(a) - len(b)) < j - i < window + max(0, len(b) - len(a))
        table[i + 1, j + 1] = min(np.add(before, moves(i, j))) if inside else np.inf
    return table[-1, -1]


def plain_msm(a, b, window, c):
    def split(new, one, other):
        between = min(one, other) <= new <= max(one, other)
        return c + (0 if between else min(abs(new - one), abs(new - other)))

    def in_channel(x, y):
        def moves(i, j):
            return abs(x[i] - y[j]), split(x[i], x[i - 1], y[j]), split(y[j], x[i], y[j - 1])

        return cheapest_path(x, y, window, moves)

    return sum(map(in_channel, a.T, b.T))


def plain_twe(a, b, window, nu, lmbda):
    x, y = (np.vstack([side, 0 * side[:1]]) for side in (a, b))  # a zero before the first step
    norm = np.linalg.norm

    def moves(i, j):
        match = norm(x[i] - y[j]) + norm(x[i - 1] - y[j - 1]) + 2 * nu * abs(i - j)
        return match, norm(x[i] - x[i - 1]) + nu + lmbda, norm(y[j] - y[j - 1]) + nu + lmbda

    return cheapest_path(a, b, window, moves)


@pytest.mark.parametrize(
    ("metric", "plain", "params"),
    [("msm", plain_msm, {"c": 0.3}), ("twe", plain_twe, {"nu": 0.05, "lmbda": 0.2})],
)
@pytest.mark.parametrize("window", [None, 2])
@pytest.mark.parametrize(("ragged", "channels"), [(False, 1), (True, 1), (True, 2)])
def test_series_agree_with_the_plain_table(
    rng, kernel_level, metric, plain, params, window, ragged, channels
):
    X = [rng.normal(size=(rng.integers(1, 8) if ragged else 7, channels)) for _ in range(35)]
    expected = [[plain(a, b, window or 99, **params) for b in X] for a in X[:2]]
    given = {"metric": metric, "window": window, **params}
    np.testing.assert_allclose(distances(X[:2], X, **given), expected, 1e-13)
    for dtype in ("f4", "f8"):
        whole = distances([x.astype(dtype) for x in X], **given)
        assert (whole == whole.T).all()
        assert not whole.diagonal().any()
        np.testing.assert_allclose(whole[:2], expected, 1e-5)


def test_series_have_aeons_values():
    """From aeon 1.7, with its defaults."""
    X = [[[0, 1], [2, 0.5], [3, -1], [1, 4]], [[1, 1], [1.5, 2], [-2, 0]]]
    assert distances(X, metric="msm")[0, 1] == pytest.approx(14.0)
    assert distances(X, metric="twe")[0, 1] == pytest.approx(14.74101643406587)


@pytest.mark.parametrize(("metric", "params"), [("msm", {"c": 1}), ("twe", {"nu": 1, "lmbda": 1})])
def test_extreme_series_scale_with_their_costs(rng, metric, params):
    X = rng.normal(size=(4, 6))
    tiny = dict.fromkeys(params, 1e-200)
    expected = 1e-200 * distances(X, metric=metric, **params)
    np.testing.assert_allclose(distances(X * 1e-200, metric=metric, **tiny), expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_days_with_channels_are_compared_step_by_step(rng, metric):
    days = rng.normal(size=(30, 24, 3))
    result = cm.kmedoids(days, 3, metric=metric)
    assert result.loss == cm.kmedoids(days.reshape(30, -1), 3, metric=metric).loss
    assert (result.predict(list(days)) == result.labels).all()
    with pytest.raises(ValueError, match=r"shape \(3, 24\), but \(24, 3\)"):
        result.predict(days.swapaxes(1, 2))


@pytest.mark.parametrize("n_states", [3, 40])
@pytest.mark.parametrize("by_pair", [False, True])
def test_matching_agrees_with_the_plain_table(rng, kernel_level, n_states, by_pair):
    X = [rng.integers(n_states, size=rng.integers(9)).tolist() for _ in range(35)]
    X[0] = X[9] = []
    places = rng.random(n_states) * 3
    costs = np.abs(places[:, None] - places) if by_pair else 1.1 * (1 - np.eye(n_states))

    def plain(a, b):
        return cheapest_path(a, b, 99, lambda i, j: (costs[a[i], b[j]], 0.7, 0.7), edge=0.7)

    params = {"indel": 0.7, "substitution": costs if by_pair else 1.1}
    whole = distances(X, metric="optimal_matching", **params)
    np.testing.assert_allclose(whole[:4], [[plain(a, b) for b in X] for a in X[:4]], 1e-12)
    assert (whole == whole.T).all()
    assert not whole.diagonal().any()
    assert (distances(X[3:8], X, metric="optimal_matching", **params) == whole[3:8]).all()


LIVES = ["SSWWWU", "SWWUUW", "UUSSWW"]
COSTS = {("S", "W"): 1.2, ("S", "U"): 0.7, ("W", "U"): 1.9}


def test_matching_has_sequenzos_values():
    """From Sequenzo 0.1.42."""
    found = distances(LIVES, metric="optimal_matching", indel=0.8, substitution=COSTS)
    np.testing.assert_allclose(found[np.triu_indices(3, 1)], [3.2, 3.2, 4.4])


def test_forms_of_sequences_and_of_costs():
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    lives = [*LIVES, "WU"]
    expected = distances(lives, metric="optimal_matching", substitution=COSTS)
    frame = pd.DataFrame([[*life, *[None] * (6 - len(life))] for life in lives]).add_prefix("age ")
    forms = [
        frame,
        frame.astype("category"),
        frame.fillna(""),
        frame.to_numpy(),
        pl.from_pandas(frame),
    ]
    forms += [list(map(list, lives)), pd.Series(lives), {"life": list(map(list, lives))}]
    for data in forms:
        assert (distances(data, metric="optimal_matching", substitution=COSTS) == expected).all()
    table = pd.DataFrame([[0, 1.2, 0.7], [1.2, 0, 1.9], [0.7, 1.9, 0]], [*"SWU"], [*"SWU"])
    for costs in (table[[*"USW"]], table.to_dict()):
        assert (distances(lives, metric="optimal_matching", substitution=costs) == expected).all()


def test_a_new_state_differs_from_all_unless_costs_are_by_pair():
    result = cm.kmedoids(["aaa", "bbb"], 2, metric="optimal_matching", init=[0, 1])
    assert result._predictor.to_medoids(["xbbbb", ""], 1).tolist() == [[8, 2], [3, 3]]
    with pytest.raises(ValueError, match=r"new\[0\] has the state 1"):
        result.predict([[1, 2]])
    with pytest.raises(ValueError, match="states are not letters"):
        cm.kmedoids([["work", "home"]], 1, metric="optimal_matching").predict(["work", "home"])


def test_hamming_on_a_pandas_series():
    series = pytest.importorskip("pandas").Series
    for data in (
        series(["01", "00"]),
        series(["01", "00"], dtype="category"),
        series([[0, 1], [0, 0]]),
    ):
        assert distances(data, metric="hamming")[0, 1] == 0.5


@pytest.mark.parametrize(
    ("data", "params", "message"),
    [
        (["SW", "SX"], {"substitution": COSTS}, r"X\[1\] has the state 'X'"),
        (LIVES, {"substitution": {("S", "W"): 1, ("S", "U"): 1}}, r"\['W', 'U'\] is missing"),
        (LIVES, {"substitution": {**COSTS, ("W", "S"): 2}}, "must be symmetric"),
        (LIVES, {"substitution": {**COSTS, ("S", "S"): 2}}, "0 against itself"),
        (LIVES, {"substitution": {**COSTS, ("S", "W"): -1}}, r"\['S', 'W'\] must be between"),
        (LIVES, {"substitution": "TRATE"}, "substitution must be a number"),
        (LIVES, {"indel": 0}, "indel must be"),
        ([["a", None, "b"]], {}, r"X\[0\] has no state at step 1"),
        (["ab", None], {}, r"X\[1\] is missing"),
        (["work-work", "school-work"], {}, r"split\('-'\)"),
        ([[["a"]]], {}, "single value"),
    ],
)
def test_bad_sequences(data, params, message):
    with pytest.raises((ValueError, TypeError), match=message):
        distances(data, metric="optimal_matching", **params)


@pytest.mark.parametrize("letters", ["01", "ACGT", "é漢🙂x", [chr(300 + c) for c in range(300)]])
@pytest.mark.parametrize("length", [5, 130])
def test_hamming_counts_the_letters_that_differ(rng, kernel_level, letters, length):
    cells = rng.choice(list(letters), (35, length))
    words = ["".join(row) for row in cells]
    expected = (cells[:, None] != cells).mean(axis=2)
    for data in (words, np.array(words, object), cells, {"word": words}, dict(enumerate(cells.T))):
        assert (distances(data, metric="hamming") == expected).all()
    result = cm.kmedoids(words, 2, metric="hamming")
    assert result._predictor.to_medoids(["?" * length], 1).tolist() == [[1, 1]]
    with pytest.raises(ValueError, match=r"new\[1\] has length 1"):
        result.predict([words[0], "A"])


def test_hamming_takes_a_pandas_series():
    series = pytest.importorskip("pandas").Series
    for data in (series(["ab", "ac"]), series(["ab", "ac"], dtype="category")):
        assert distances(data, metric="hamming")[0, 1] == 0.5
    assert distances(series([[1, 2], [1, 3]]), metric="hamming")[0, 1] == 0.5
    assert distances(series([1, 2]), metric="hamming")[0, 1] == 1


def test_hamming_on_empty_and_missing_text():
    assert not distances(["", ""], metric="hamming").any()
    with pytest.raises(ValueError, match=r"X\[1\] is missing"):
        distances(["ab", None], metric="hamming")
    with pytest.raises(ValueError, match="row 1, at position 0"):
        distances({"a": ["x", None], "b": [1, 2]}, metric="hamming")
