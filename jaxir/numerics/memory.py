"""Keeping the memory that a step has just freed."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8


def reuse_freed_memory() -> None:
    """glibc gives large blocks back to the kernel at once, and XLA asks for them again each step.

    Faulting the same pages back in can take a third of a CPU step. This holds for the whole
    process, so only the commands that train call it, before JAX has started its threads.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(option, value)
