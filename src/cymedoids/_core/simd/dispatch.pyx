"""Chooses the kernels at import: the best that the processor runs, or CYMEDOIDS_KERNELS."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uint32_t

from cymedoids._core.runtime.platform cimport cpuid, xgetbv
from cymedoids._core.simd.table cimport FeatureDistances

import os
from importlib import import_module
from importlib.util import find_spec


cdef bint has_all(uint32_t register, tuple bits):
    return all([register >> bit & 1 for bit in bits])


cdef tuple supported_levels():
    cdef uint32_t[4] vendor, basic, extended
    cpuid(0, 0, vendor)
    if vendor[0] < 7:
        return ("baseline",)
    cpuid(1, 0, basic)
    cpuid(7, 0, extended)
    # FMA, POPCNT, OSXSAVE, AVX; BMI1, AVX2, BMI2; and the system saves the wide registers.
    if not (
        has_all(basic[2], (12, 23, 27, 28))
        and has_all(extended[1], (3, 5, 8))
        and has_all(xgetbv(), (1, 2))
    ):
        return ("baseline",)
    # AVX-512 F, DQ, BW, VL; and the system saves the mask and 512-bit registers.
    if not (has_all(extended[1], (16, 17, 30, 31)) and has_all(xgetbv(), (5, 6, 7))):
        return ("baseline", "avx2")
    return ("baseline", "avx2", "avx512")


cdef tuple supported_coarse_levels(tuple levels):
    """The dot products of bytes came to processors apart from the vectors' width."""
    cdef uint32_t[4] extended, further
    cpuid(7, 0, extended)
    cpuid(7, 1, further)
    supported = {
        "baseline": True,
        "avx2": "avx2" in levels,
        "avxvnni": "avx2" in levels and extended[0] >= 1 and has_all(further[0], (4,)),
        "avx512vnni": "avx512" in levels and has_all(extended[2], (11,)),
    }
    # An older compiler leaves out the modules that it cannot build.
    return tuple([
        name for name in supported
        if supported[name] and find_spec(f"cymedoids._core.simd.coarse.{name}")
    ])


cdef const void* table_of(str module) except NULL:
    capsule = import_module(f"cymedoids._core.simd.{module}").capsule
    return PyCapsule_GetPointer(capsule, "cymedoids.kernels")


cdef void count_bits_by_vector(tuple levels) except *:
    """VPOPCNTDQ, too, came later than the rest of AVX-512."""
    cdef uint32_t[4] extended
    if "avx512" not in levels:
        return
    cpuid(7, 0, extended)
    if has_all(extended[2], (14,)) and find_spec("cymedoids._core.simd.avx512popcnt"):
        (<Kernels*>table_of("avx512")).bit_distances = <FeatureDistances>table_of("avx512popcnt")


SLOWDOWNS = {"baseline": 5.5, "avx2": 1.9, "avx512": 1}
LEVELS = supported_levels()
COARSE_LEVELS = supported_coarse_levels(LEVELS)
BEST_LEVEL = max(LEVELS, key=LEVELS.index)
level = coarse_level = None


def use(name):
    """Switch to the named kernels. Not while a call is running.

    Below the processor's best level, the coarse kernels too use nothing beyond that level.
    """
    global kernels, level, slowdown
    if name not in LEVELS:
        raise ValueError(f"CYMEDOIDS_KERNELS={name!r}, but this processor runs only {LEVELS}")
    kernels, level = <const Kernels*>table_of(name), name
    slowdown = SLOWDOWNS[name]
    use_coarse(max(COARSE_LEVELS, key=COARSE_LEVELS.index) if name == BEST_LEVEL else name)


def use_coarse(name):
    global coarse_kernels, coarse_level
    if name not in COARSE_LEVELS:
        raise ValueError(f"this processor runs only the coarse kernels {COARSE_LEVELS}")
    coarse_kernels, coarse_level = <const CoarseKernels*>table_of(f"coarse.{name}"), name


count_bits_by_vector(LEVELS)
use(os.environ.get("CYMEDOIDS_KERNELS") or BEST_LEVEL)
