"""Compile every `.pyx` under `src` as a stable-ABI module. The metadata is in pyproject.toml."""

import os
import re
import shlex
import subprocess
import sysconfig
from pathlib import Path
from typing import NamedTuple

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCE = Path("src")
CORE = SOURCE / "cymedoids" / "_core"
# Cython's memoryview support code, compiled once instead of into each module.
SHARED_MODULE = "cymedoids._core._cython_shared"
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
CHECKED = os.environ.get("CYMEDOIDS_CHECKED") == "1"  # see .ci/sanitize
BUILD = "build/checked" if CHECKED else "build"
MOST_JOBS = 8

# Never -ffast-math: the input checks rely on NaN, and repeatable results on the order of sums.
MATH_FLAGS = ["-fno-math-errno", "-fno-trapping-math"]
UNIX_FLAGS = (["-O1", "-g1"] if CHECKED else ["-O3", "-g0"]) + MATH_FLAGS
# GCC would reorder or unroll the loops over lanes before it vectorizes them, and then fail to.
GCC_KERNEL_FLAGS = [
    "--param=max-completely-peel-times=8",
    "-fno-loop-interchange",
    "-fno-loop-unroll-and-jam",
    # Nor should it turn them into memset and memcpy, or carry values from one round to the next.
    "-fno-tree-loop-distribute-patterns",
    "-fno-predictive-commoning",
]
# So would Clang. It then leaves them scalar, or gathers what lies side by side.
CLANG_KERNEL_FLAGS = ["-mllvm", "-unroll-full-max-count=8"]
# Only features that `_core/simd/dispatch.pyx` asks the processor for.
AVX2_FLAGS = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512_FLAGS = ["-mavx512f", "-mavx512vl", "-mavx512bw", "-mavx512dq", "-mprefer-vector-width=512"]
X86_LEVELS = {
    "avx2": AVX2_FLAGS,
    "avxvnni": [*AVX2_FLAGS, "-mavxvnni"],
    "avx512": AVX2_FLAGS + AVX512_FLAGS,
    "avx512vnni": [*AVX2_FLAGS, *AVX512_FLAGS, "-mavx512vnni"],
    "avx512popcnt": [*AVX2_FLAGS, *AVX512_FLAGS, "-mavx512vpopcntdq"],
}


class Target(NamedTuple):
    """What the compiler is and makes, which need not be what this Python runs on."""

    compiler: str  # "gcc", "clang", "msvc" or "clang-cl"
    x86_64: bool
    universal: bool = False  # macOS: several processors in one file
    mingw: bool = False


def unix_target(command: list[str]) -> Target:
    architectures = re.findall(r"-arch +(\S+)", os.environ.get("ARCHFLAGS") or shlex.join(command))
    # Apple's preprocessor refuses to run for several architectures.
    probe = shlex.split(re.sub(r"-arch +\S+", "", shlex.join(command)))
    macros = subprocess.check_output([*probe, "-dM", "-E", "-x", "c", os.devnull]).split()
    return Target(
        compiler="clang" if b"__clang__" in macros else "gcc",
        x86_64="x86_64" in architectures if architectures else b"__x86_64__" in macros,
        universal=len(set(architectures)) > 1,
        mingw=b"__MINGW32__" in macros,
    )


def for_driver(flags: list[str], target: Target) -> list[str]:
    return [f"/clang:{flag}" if target.compiler == "clang-cl" else flag for flag in flags]


def level_flags(level: str, target: Target) -> list[str]:
    if target.compiler == "msvc":
        return ["/arch:AVX512" if "512" in level else "/arch:AVX2"]
    if target.compiler == "gcc" and target.mingw:  # it cannot align wide vectors on the stack
        return [*X86_LEVELS[level], "-Wa,-muse-unaligned-vector-move"]
    return for_driver(X86_LEVELS[level], target)


def add_flags(extension: Extension, target: Target) -> None:
    package, _, module = extension.name.rpartition(".")
    extension.extra_compile_args = (
        ["/O2"] if target.compiler == "msvc" else for_driver(UNIX_FLAGS, target)
    )
    if target.compiler == "gcc":  # it sees a reference count in the views that have no owner
        extension.extra_compile_args = [*extension.extra_compile_args, "-Wno-stringop-overflow"]
    is_kernel = ".simd" in package and module != "dispatch"
    # Fused multiply-adds round differently. Outside the kernels they would change a search's path
    # on ARM, and the coarse kernels must give the same bits on every level. MSVC fuses none.
    if target.compiler != "msvc":
        contraction = "fast" if is_kernel and not package.endswith(".coarse") else "off"
        extension.extra_compile_args += for_driver([f"-ffp-contract={contraction}"], target)
    # Kernels stay in registers, and a view for each point costs nothing, only if really inlined.
    inline = "inline __attribute__((always_inline, unused))"
    if target.compiler in ("msvc", "clang-cl"):
        inline = "__forceinline"
    if is_kernel or package.endswith((".sample", ".exact", ".capacitated", ".cover")):
        extension.define_macros.append(("CYTHON_INLINE", inline))
    if not is_kernel:
        return
    if target.compiler == "gcc":
        extension.extra_compile_args += GCC_KERNEL_FLAGS
    elif target.compiler != "msvc":
        extension.extra_compile_args += for_driver(CLANG_KERNEL_FLAGS, target)
    if module in X86_LEVELS:
        extension.optional = module.endswith(("vnni", "popcnt"))  # older compilers lack these
        # An -arch among the extra arguments replaces all others. ARM never loads these modules.
        extension.extra_link_args = ["-arch", "x86_64"] if target.universal else []
        extension.extra_compile_args += level_flags(module, target) + extension.extra_link_args


def translate(extensions: list[Extension], n_processes: int) -> list[Extension]:
    return cythonize(
        extensions,
        nthreads=n_processes,
        build_dir=f"{BUILD}/cython",
        include_path=[str(SOURCE)],
        shared_utility_qualified_name=SHARED_MODULE,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "freethreading_compatible": True,
        },
    )


class BuildExt(build_ext):
    """Translates and adds flags: only now is the compiler known, and an sdist needs neither."""

    def find_target(self) -> Target:
        if self.compiler.compiler_type != "msvc":
            return unix_target(self.compiler.compiler_so)
        if not self.compiler.initialized:  # or the threads that compile would race to do it
            self.compiler.initialize(self.plat_name)
        clang = "clang-cl" in os.environ.get("CC", "")
        if clang:  # setuptools ignores CC on Windows
            self.compiler.cc = os.environ["CC"]
        return Target("clang-cl" if clang else "msvc", self.plat_name == "win-amd64")

    def build_extensions(self) -> None:
        target = self.find_target()
        self.parallel = self.parallel or min(os.cpu_count() or 1, MOST_JOBS)
        self.extensions = [
            extension
            for extension in self.extensions
            if target.x86_64 or extension.name.rpartition(".")[2] not in X86_LEVELS
        ]
        try:
            translated = translate(self.extensions, self.parallel if self.parallel > 1 else 0)
        except (NotImplementedError, OSError):  # a sandbox without semaphores has no process pools
            translated = translate(self.extensions, 0)
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
            add_flags(extension, target)
        self.extensions.sort(key=lambda each: ".simd." not in each.name)  # the slowest first
        super().build_extensions()


def module(name: str, source: Path) -> Extension:
    return Extension(
        name,
        [source.as_posix()],
        include_dirs=[(CORE / "runtime").as_posix(), (SOURCE / "cymedoids" / "include").as_posix()],
        depends=[header.as_posix() for header in SOURCE.rglob("*.h")],
        # On Windows, Python's headers do not say that it is free-threaded.
        define_macros=[
            ("Py_LIMITED_API", "0x030B0000") if STABLE_ABI else ("Py_GIL_DISABLED", "1")
        ],
        py_limited_api=STABLE_ABI,
    )


def without_relative_links(markdown: str) -> str:
    """PyPI has none of the project's files, so a picture is left out and a link names its path."""
    relative = r"\((?![a-z]+:)([^)]+)\)"
    markdown = re.sub(rf"!\[[^\]]*\]{relative}\n*", "", markdown)
    return re.sub(rf"\[([^\]]*)\]{relative}", r"\1 (`\2`)", markdown)


if __name__ == "__main__":  # where Cython's processes are spawned, they import this file
    modules = [
        module(".".join(path.relative_to(SOURCE).with_suffix("").parts), path)
        for path in sorted(SOURCE.rglob("*.pyx"))
    ]
    setup(
        long_description=without_relative_links(Path("README.md").read_text("utf-8")),
        long_description_content_type="text/markdown",
        ext_modules=[*modules, module(SHARED_MODULE, CORE / "_cython_shared.c")],
        cmdclass={"build_ext": BuildExt},
        options={
            "build": {"build_base": BUILD},
            "bdist_wheel": {"py_limited_api": "cp311"} if STABLE_ABI else {},
        },
    )
