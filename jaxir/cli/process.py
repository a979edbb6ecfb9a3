"""Settings for a command's own process. Python calls leave the user's process as it is."""

import atexit
import gc
import logging
import os
import sys
from io import TextIOWrapper

import cv2
from platformdirs import user_cache_path

from jaxir.numerics.memory import reuse_freed_memory


def tune_process(trains: bool) -> None:
    """Before JAX is imported, which is when it reads its settings."""
    # Full collections walk all of JAX's objects, on import and again on exit, and free nothing.
    gc.set_threshold(2000, 10, 100)
    atexit.register(gc.freeze)
    # Their complaints name no file; ours do.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    for library in ("tifffile", "imagecodecs"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    if isinstance(sys.stdout, TextIOWrapper):  # a file's name may not be Unicode
        sys.stdout.reconfigure(errors="backslashreplace")
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(user_cache_path("jaxir") / "xla")
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")
    if trains:
        reuse_freed_memory()
