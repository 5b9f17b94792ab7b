from pathlib import Path

import numpy as np
import pytest

from cymedoids._core.simd import dispatch
from cymedoids._core.solvers import solve

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture
def shared_data():
    """The folder of outside data, which is not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the outside data is absent")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def many_cores(monkeypatch):
    """A test gets as many threads as it asks for, however small the machine, and two by default."""
    monkeypatch.setattr("cymedoids._validation.usable_cores", lambda: 64)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=dispatch.LEVELS)
def kernel_level(request):
    """Runs a test once with each instruction set that this processor has."""
    chosen = dispatch.level
    dispatch.use(request.param)
    yield request.param
    dispatch.use(chosen)


@pytest.fixture(params=[name for name in solve.METHODS if name != "auto"])
def method(request):
    """Runs a test once with each solver."""
    return request.param
