"""Asks NVIDIA's driver about the first GPU, through the libraries that come with it."""

import ctypes
import time
from typing import Any

LINK_TEST_BYTES, LINK_TEST_COPIES = 256 << 20, 20


class DriverError(Exception):
    """The driver is missing, or does not offer what was asked for."""


class Library:
    def __init__(self, name: str) -> None:
        try:
            self.library = ctypes.CDLL(name)
        except OSError as error:
            raise DriverError(error) from error

    def call(self, function: str, *arguments: Any) -> None:
        if status := getattr(self.library, function)(*arguments):
            raise DriverError(f"{function} failed with status {status}")


class Meter:
    """Reads the card's own counters, through NVML. They cover every program that uses it."""

    def __init__(self) -> None:
        self.nvml = Library("libnvidia-ml.so.1")
        self.device = ctypes.c_void_p()
        self.nvml.call("nvmlInit_v2")
        self.nvml.call("nvmlDeviceGetHandleByIndex_v2", 0, ctypes.byref(self.device))

    def watts(self) -> float:
        milliwatts = ctypes.c_uint()
        self.nvml.call("nvmlDeviceGetPowerUsage", self.device, ctypes.byref(milliwatts))
        return milliwatts.value / 1000

    def used_bytes(self) -> int:
        total_free_used = (ctypes.c_ulonglong * 3)()
        self.nvml.call("nvmlDeviceGetMemoryInfo", self.device, total_free_used)
        return int(total_free_used[2])


def link_bytes_per_second() -> float:
    """The best of some large copies from pinned memory to the card."""
    cuda = Library("libcuda.so.1")
    device, context, source, target = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint64()
    size = ctypes.c_size_t(LINK_TEST_BYTES)
    cuda.call("cuInit", 0)
    cuda.call("cuDeviceGet", ctypes.byref(device), 0)
    cuda.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    try:
        cuda.call("cuCtxSetCurrent", context)
        cuda.call("cuMemAllocHost_v2", ctypes.byref(source), size)
        cuda.call("cuMemAlloc_v2", ctypes.byref(target), size)
        seconds = []
        for _ in range(LINK_TEST_COPIES):
            start = time.perf_counter()
            cuda.call("cuMemcpyHtoD_v2", target, source, size)
            cuda.call("cuCtxSynchronize")
            seconds.append(time.perf_counter() - start)
        return LINK_TEST_BYTES / min(seconds)
    finally:
        # That frees the memory too.
        cuda.call("cuDevicePrimaryCtxRelease_v2", device)
