"""`jaxir convert`."""

from argparse import Namespace

from jaxir.errors import JaxirError
from jaxir.experiments.converting import convert
from jaxir.storage.weights import RUN_WEIGHTS, save_weights


def run(arguments: Namespace) -> None:
    out = arguments.out
    if out.is_dir() or not out.suffix:
        out /= RUN_WEIGHTS
    if out.exists():
        raise JaxirError(f"{out} exists; choose another --out, or delete it")
    save_weights(out, convert(arguments.files))
    print(f"weights: {out}")
