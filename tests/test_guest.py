"""Python calls leave the user's process as they found it."""

import os
import subprocess
import sys

import numpy as np
import pytest

from tests.helpers import TINY_UCDT

PROGRAM = """
import ctypes, gc, logging, os, signal, sys
import cv2, jax, numpy

class Usage(ctypes.Structure):
    _fields_ = [(f"field{number}", ctypes.c_size_t) for number in range(10)]

def maps_large_blocks():
    info = ctypes.CDLL(None).mallinfo2
    info.restype = Usage
    before, block = info().field4, bytearray(2**27)
    return info().field4 - before >= len(block)

def settings():
    loggers = map(logging.getLogger, (None, "jaxir", "tifffile"))
    return {
        "allocator": sys.platform != "linux" or maps_large_blocks(),
        "jax": {name: value for name, value in jax.config.values.items() if "cache" in name},
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "opencv": cv2.utils.logging.getLogLevel(),
        "logging": [(log.level, log.propagate, list(log.handlers)) for log in loggers],
        "signals": list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM))),
        "environment": {name: value for name, value in os.environ.items() if "JAX" in name},
    }

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
before = settings()
import jaxir, jaxir.blocks
jaxir.MultiTracker.load()
jaxir.train(sys.argv[1], sys.argv[2:])
changed = {name: (before[name], now) for name, now in settings().items() if now != before[name]}
assert before["allocator"] and not changed, changed
"""


def without_jax_settings(**more):
    return {name: value for name, value in os.environ.items() if "JAX_" not in name} | more


@pytest.mark.slow
def test_importing_loading_and_training_change_no_setting(tmp_path):
    words = [*TINY_UCDT[1:], "data.val=null", "train.steps=1", f"workdir={tmp_path}"]
    subprocess.run([sys.executable, "-c", PROGRAM, *words], env=without_jax_settings(), check=True)


@pytest.mark.slow
def test_a_command_caches_its_programs(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((2, 64, 64, 1), np.uint8))
    words = ["-m", "jaxir", "track", "a.npy", "--box", "9,9,9,9", "--no-video"]
    environment = without_jax_settings(XDG_CACHE_HOME=str(tmp_path))
    subprocess.run([sys.executable, *words], cwd=tmp_path, env=environment, check=True)
    assert any((tmp_path / "jaxir/xla").iterdir())
