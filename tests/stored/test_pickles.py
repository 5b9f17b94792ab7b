"""What earlier releases pickled loads whole and answers as it did, and so does today's."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from stored_cases import CASES, answers, new_rows

RELEASE = Path(__file__).parent / "0.1.0"
ANSWERS = json.loads((RELEASE / "answers.json").read_text())


def assert_holds(found, expected, where):
    """An object may have gained attributes since."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{where} has lost {key}"
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for position, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{where}[{position}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-12, nan_ok=True), where
    else:
        assert found == expected, where


@pytest.mark.skipif(np.__version__ < "1.26.1", reason="this NumPy cannot read NumPy 2's pickles")
@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize("name", ANSWERS)
def test_a_released_pickle_answers_as_before(name):
    stored = pickle.loads((RELEASE / f"{name}.pickle").read_bytes())
    assert_holds(answers(stored, new_rows(name)), ANSWERS[name], name)
    again = pickle.loads(pickle.dumps(stored))
    assert_holds(answers(again, new_rows(name)), ANSWERS[name], name)


@pytest.mark.parametrize("name", CASES)
def test_a_new_pickle_answers_as_its_original(name):
    made = CASES[name][0]()
    copy = pickle.loads(pickle.dumps(made))
    assert_holds(answers(copy, new_rows(name)), answers(made, new_rows(name)), name)
