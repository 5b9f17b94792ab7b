"""Compile every `.pyx` under `src` as a stable-ABI module. The metadata is in pyproject.toml."""

import os
import subprocess
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCE = Path("src")
CORE = SOURCE / "cymedoids" / "_core"
# Cython's memoryview support code, compiled once instead of into each module.
SHARED_MODULE = "cymedoids._core._cython_shared"
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
CHECKED = os.environ.get("CYMEDOIDS_CHECKED") == "1"

# Never -ffast-math: the input checks rely on NaN, and repeatable results on the order of sums.
UNIX_FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]
# GCC would reorder or unroll the loops over lanes before it vectorizes them, and then fail to.
GCC_KERNEL_FLAGS = [
    "--param=max-completely-peel-times=8",
    "-fno-loop-interchange",
    "-fno-loop-unroll-and-jam",
]
AVX2_FLAGS = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512_FLAGS = ["-mavx512f", "-mavx512vl", "-mavx512bw", "-mavx512dq", "-mprefer-vector-width=512"]
X86_LEVEL_FLAGS = {
    "avx2": {"unix": AVX2_FLAGS, "msvc": ["/arch:AVX2"]},
    "avx512": {"unix": AVX2_FLAGS + AVX512_FLAGS, "msvc": ["/arch:AVX512"]},
}
# The kernels are unrolled and kept in registers only if their helpers are really inlined.
FORCE_INLINE = {"unix": "inline __attribute__((always_inline))", "msvc": "__forceinline"}


def targets_x86_64() -> bool:
    target = os.environ.get("ARCHFLAGS") or sysconfig.get_platform()
    return ("x86_64" in target or "amd64" in target) and "arm64" not in target


class BuildExt(build_ext):
    """Adds the flags that depend on the compiler, which is known only at this point."""

    def is_gcc(self) -> bool:
        command = [*self.compiler.compiler_so, "-dM", "-E", "-x", "c", os.devnull]
        return b"__clang__" not in subprocess.check_output(command)

    def build_extensions(self) -> None:
        family = "msvc" if self.compiler.compiler_type == "msvc" else "unix"
        kernel_flags = GCC_KERNEL_FLAGS if family == "unix" and self.is_gcc() else []
        for extension in self.extensions:
            package, _, module = extension.name.rpartition(".")
            extension.extra_compile_args += UNIX_FLAGS if family == "unix" else ["/O2"]
            if package.endswith(".kernels"):
                extension.extra_compile_args += kernel_flags
                extension.extra_compile_args += X86_LEVEL_FLAGS.get(module, {}).get(family, [])
                extension.define_macros.append(("CYTHON_INLINE", FORCE_INLINE[family]))
        self.parallel = self.parallel or os.cpu_count()
        super().build_extensions()


def extension(name: str, source: Path) -> Extension:
    return Extension(
        name,
        [source.as_posix()],
        include_dirs=[CORE.as_posix(), (SOURCE / "cymedoids" / "include").as_posix()],
        depends=[header.as_posix() for header in SOURCE.rglob("*.h")],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
        py_limited_api=STABLE_ABI,
    )


extensions = [
    extension(".".join(path.relative_to(SOURCE).with_suffix("").parts), path)
    for path in sorted(SOURCE.rglob("*.pyx"))
    if path.stem not in X86_LEVEL_FLAGS or targets_x86_64()
]
extensions.append(extension(SHARED_MODULE, CORE / "_cython_shared.c"))

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if CHECKED else "build/cython",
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
    ),
    cmdclass={"build_ext": BuildExt},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
)
