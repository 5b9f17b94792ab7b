import os

import pytest
from marks import linux

from cymedoids import _cores, _validation


@linux
def test_threads_never_outnumber_the_cores(monkeypatch):
    monkeypatch.setattr(_validation, "usable_cores", _cores.usable_cores)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    monkeypatch.delenv("OMP_NUM_THREADS")
    for quota, stated, expected in [(None, "", 8), (3, "", 3), (12, "default", 8), (3, "5", 5)]:
        monkeypatch.setattr(_cores, "cpu_quota", lambda quota=quota: quota)
        monkeypatch.setenv("PYTHON_CPU_COUNT", stated)
        assert [_validation.check_threads(n) for n in (None, 256, 2)] == [expected, expected, 2]


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        (
            "5:memory:/job\n4:cpu,cpuacct:/job",
            {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"},
            1,
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ("", {}, None),
    ],
)
def test_the_quota_of_a_container(tmp_path, groups, files, expected):
    files = {f"sys/fs/cgroup/{name}": text + "\n" for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _cores.cpu_quota(str(tmp_path)) == expected
