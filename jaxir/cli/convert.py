"""`jaxir convert`."""

from argparse import Namespace

from jaxir.experiments.converting import convert
from jaxir.io.files import local_folder
from jaxir.io.outputs import Outputs
from jaxir.storage.weights import RUN_WEIGHTS, encode_weights


def run(arguments: Namespace) -> None:
    path = local_folder(arguments.out, "--out")
    if path.is_dir() or not path.suffix:
        path /= RUN_WEIGHTS
    with Outputs(path.parent, f"convert {path.name}", [path.name], arguments.files) as out:
        out.write(path.name, encode_weights(convert(arguments.files)))
    print(f"weights: {path}")
