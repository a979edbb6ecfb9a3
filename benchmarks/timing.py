"""Timing that is fair to both sides."""

import os
import platform
import statistics
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from pathlib import Path

import jax

from jaxir.numerics.precision import resolve_precision


def describe_machine() -> str:
    bfloat16 = "with" if resolve_precision("auto") == "bfloat16" else "without"
    return (
        f"{os.cpu_count()} {platform.machine()} cores, JAX {jax.__version__} on "
        f"{jax.devices()[0].device_kind}, {bfloat16} native bfloat16"
    )


def place_torch() -> None:
    """PyTorch gets the GPU if JAX has one. Beside a TPU it runs on the CPU."""
    import torch

    if jax.default_backend() == "gpu" and torch.cuda.is_available():
        torch.set_default_device("cuda")
    print(f"PyTorch {torch.__version__} on {torch.get_default_device()}")


def race(entrants: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Median seconds, after one call to warm up. They take turns, so drift falls on all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in entrants}
    for _ in range(rounds + 1):
        for name, entrant in entrants.items():
            time.sleep(0.05)  # lets the last entrant's threads stop spinning
            began = time.perf_counter()
            jax.block_until_ready(entrant())
            if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
                torch.cuda.synchronize()
            seconds[name].append(time.perf_counter() - began)
    medians = {name: statistics.median(values[1:]) for name, values in seconds.items()}
    for name, median in medians.items():
        print(f"  {name:44}{1000 * median:10.1f} ms", flush=True)
    return medians


def show_ratio(label: str, ratio: float) -> None:
    print(f"  {label:44}{ratio:10.2f} x", flush=True)


def add_against(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--against", type=lambda text: Path(text).resolve(), metavar="CHECKOUT",
        help="also time the jaxir in this folder, in turns with this one",
    )  # fmt: skip


def environment_for(checkout: Path | None, cache: Path) -> dict[str, str]:
    """Python calls get the compilation cache that commands set for themselves."""
    path = [str(checkout or Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, path)),
        "JAX_COMPILATION_CACHE_DIR": str(cache / "xla"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.1",
    }
