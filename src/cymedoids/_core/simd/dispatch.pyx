"""Chooses the kernels at import: the best that the processor runs, or CYMEDOIDS_KERNELS."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uint32_t

from cymedoids._core.runtime.platform cimport cpuid, xgetbv

import os
from importlib import import_module


cdef bint has_all(uint32_t register, tuple bits):
    return all([register >> bit & 1 for bit in bits])


cdef tuple supported_levels():
    cdef uint32_t[4] vendor, basic, extended
    cpuid(0, vendor)
    if vendor[0] < 7:
        return ("baseline",)
    cpuid(1, basic)
    cpuid(7, extended)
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


LEVELS = supported_levels()
level = None


def use(name):
    """Switch to the named kernels. Not while a call is running."""
    global kernels, level
    if name not in LEVELS:
        raise ValueError(f"CYMEDOIDS_KERNELS={name!r}, but this processor runs only {LEVELS}")
    module = import_module(f"cymedoids._core.simd.{name}")
    kernels = <const Kernels*>PyCapsule_GetPointer(module.capsule, "cymedoids.kernels")
    level = name


use(os.environ.get("CYMEDOIDS_KERNELS") or max(LEVELS, key=LEVELS.index))
