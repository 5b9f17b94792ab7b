"""How many threads can really run at once."""

from __future__ import annotations

import math
import os
import sys
from functools import cache
from pathlib import Path


def usable_cores() -> int:
    """PYTHON_CPU_COUNT, or else the cores that the process may use within its CPU quota."""
    if stated := count_in_environment("PYTHON_CPU_COUNT"):
        return stated
    if sys.platform != "linux":
        return os.cpu_count() or 1
    return min(len(os.sched_getaffinity(0)), cpu_quota() or sys.maxsize)


def count_in_environment(name: str) -> int | None:
    value = os.environ.get(name, "").partition(",")[0].strip()
    return int(value) if value.isdecimal() else None


@cache
def cpu_quota(root: str = "/") -> int | None:
    """The tightest quota of this process's control groups, in cores and rounded up."""
    mount = Path(root, "sys/fs/cgroup")
    quotas = []
    for line in _read(Path(root, "proc/self/cgroup")).splitlines():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):  # a container sees its own group as the top one
            if not controllers:  # version 2
                quotas.append(_read(mount / folder / "cpu.max").split())
            elif "cpu" in controllers.split(","):
                names = ("cpu.cfs_quota_us", "cpu.cfs_period_us")
                quotas.append([_read(mount / "cpu" / folder / name).strip() for name in names])
    limited = [quota for quota in quotas if quota and quota[0].isdecimal()]
    return min((math.ceil(int(time) / int(period)) for time, period in limited), default=None)


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
