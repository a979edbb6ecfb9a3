"""`jaxir train`."""

from argparse import Namespace

from jaxir.api import train


def run(arguments: Namespace) -> None:
    print(f"weights: {train(arguments.config, arguments.overrides)}")
