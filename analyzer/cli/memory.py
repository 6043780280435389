"""Tunes the allocator of the command's process. A program that calls `analyze` is left alone."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_ARRAY_BYTES = 1 << 20
_MOST_KEPT_BYTES = 32 << 20


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def reuse_freed_memory() -> None:
    """glibc would give each array back to the system, and the next would then wait for fresh pages."""
    if library := _glibc():
        library.mallopt(_M_MMAP_THRESHOLD, _MOST_KEPT_BYTES)
        library.mallopt(_M_TRIM_THRESHOLD, 4 * _MOST_KEPT_BYTES)


def return_freed_memory() -> None:
    """What is kept lies in holes too small for a large ledger's arrays. From here on, it is given back."""
    if library := _glibc():
        library.mallopt(_M_MMAP_THRESHOLD, _LARGE_ARRAY_BYTES)
        library.mallopt(_M_TRIM_THRESHOLD, _LARGE_ARRAY_BYTES)
        library.malloc_trim(0)
