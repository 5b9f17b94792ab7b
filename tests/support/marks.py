"""Marks for tests that hold on some machines only."""

import os
import sys

import numpy as np
import pytest

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
own_allocator = pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""), reason="the sanitizer holds on to memory"
)
reads_released_pickles = pytest.mark.skipif(
    np.__version__ < "1.26.1", reason="this NumPy cannot read NumPy 2's pickles"
)
