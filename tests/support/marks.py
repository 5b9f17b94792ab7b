"""Marks for tests that hold on some machines only."""

import os
import sys

import pytest

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
own_allocator = pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""), reason="the sanitizer holds on to memory"
)
