"""The compiler flags follow the target, also for compilers that are not installed here."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from setuptools import Extension

setup = SimpleNamespace(**runpy.run_path(str(Path(__file__).resolve().parents[1] / "setup.py")))
ARM, INTEL = "-arch arm64", "-arch x86_64"


def compiler(macros, flags=""):
    """Prints its macros and, like Apple's, refuses to do so for several architectures."""
    program = f"import sys; assert sys.argv.count('-ar' 'ch') < 2; print({macros!r})"
    return [sys.executable, "-c", program, *flags.split()]


def flags(module, *target):
    extension = Extension(f"cymedoids._core.{module}", [])
    setup.add_flags(extension, setup.Target(*target))
    return " ".join(extension.extra_compile_args), " ".join(extension.extra_link_args)


@pytest.mark.parametrize(
    ("command", "archflags", "expected"),
    [
        (compiler("__x86_64__"), "", ("gcc", True)),
        (compiler("__aarch64__"), "", ("gcc", False)),
        (compiler("__x86_64__ __MINGW32__"), "", ("gcc", True, False, True)),
        (compiler("__clang__ __aarch64__"), INTEL, ("clang", True)),
        (compiler("__clang__ __x86_64__", f"{ARM} {INTEL}"), ARM, ("clang", False)),
        (compiler("__clang__ __aarch64__", f"{ARM} {INTEL}"), "", ("clang", True, True)),
    ],
)
def test_the_target_is_the_compilers(command, archflags, expected, monkeypatch):
    monkeypatch.setenv("ARCHFLAGS", archflags)
    assert setup.unix_target(command) == setup.Target(*expected)


@pytest.mark.parametrize(
    ("name", "flag"),
    [("gcc", "-mavx2"), ("clang", "-mavx2"), ("msvc", "/arch:AVX2"), ("clang-cl", "/clang:-mavx2")],
)
def test_only_its_own_module_uses_an_instruction_set(name, flag):
    assert flag in flags("simd.avx2", name, True)[0].split()
    assert "512" not in flags("simd.avx2", name, True)[0]
    assert "512" in flags("simd.avx512", name, True)[0]
    for module in ("simd.baseline", "simd.dispatch"):
        assert "avx" not in flags(module, name, True)[0].lower()


@pytest.mark.parametrize("name", ["gcc", "clang", "clang-cl"])
def test_only_the_kernels_fuse_multiplications_with_additions(name):
    assert "-ffp-contract=fast" in flags("simd.baseline", name, False)[0]
    for module in ("solvers.solve", "simd.coarse.baseline"):
        assert "-ffp-contract=off" in flags(module, name, False)[0]
        assert "-ffp-contract=fast" not in flags(module, name, False)[0]


def test_a_universal_build_keeps_the_x86_kernels_to_x86():
    assert all(each.endswith(INTEL) for each in flags("simd.avx2", "clang", True, True))
    assert not any("-arch" in each for each in flags("simd.baseline", "clang", True, True))


def test_the_description_on_pypi_has_no_relative_link():
    markdown = "![Plot](a.png)\n\nSee [the\nguide](docs/a.md), [PEP 8](https://peps.python.org)."
    expected = "See the\nguide (`docs/a.md`), [PEP 8](https://peps.python.org)."
    assert setup.without_relative_links(markdown) == expected
