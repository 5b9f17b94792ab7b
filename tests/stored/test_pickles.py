"""What earlier releases pickled loads whole and answers as it did, and so does today's."""

import json
import pickle
import pickletools
from pathlib import Path

import pytest
from marks import reads_released_pickles
from stored_cases import CASES, answers, new_rows

import cymedoids as cm
from cymedoids import state

RELEASE = Path(__file__).parent / "0.1.0"
ANSWERS = json.loads((RELEASE / "answers.json").read_text())
CORRECTED = {"estimate_support()"}  # the released ranges missed half of the supports


def assert_holds(found, expected, where):
    """An object may have gained attributes since."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            if key in CORRECTED:
                continue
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


@reads_released_pickles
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
    pickled = pickle.dumps(made)
    texts = {text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str)}
    if name != "progress":
        assert {text for text in texts if text.startswith("cymedoids")} == {"cymedoids.state"}
    copy = pickle.loads(pickled)
    assert_holds(answers(copy, new_rows(name)), answers(made, new_rows(name)), name)


def test_every_stored_class_has_a_kind():
    listed = set(map(state._class_of, state.KINDS))
    classes = [state.Stored]
    for cls in classes:
        classes += cls.__subclasses__()
    ours = {cls for cls in classes if cls.__module__.startswith("cymedoids.")}
    bases = {"Stored", "Metric", "ColumnType", "MedoidEstimator"}
    assert {cls.__name__ for cls in ours - listed} <= bases


def test_an_old_estimator_gets_the_new_parameters():
    old = pickle.loads((RELEASE / "estimator_unfitted.pickle").read_bytes())
    assert old.get_params() == cm.KMedoids(5, method="pam", n_init=1).get_params()


def test_a_newer_state_is_refused():
    newer = state.to_state(cm.kmedoids([0, 1, 5], 2)) | {"version": state.VERSION + 1}
    with pytest.raises(ValueError, match="newer cymedoids"):
        state.from_state(newer)
