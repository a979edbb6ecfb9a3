"""`jaxir sweep`."""

from argparse import Namespace
from itertools import product

from jaxir.api import sweep
from jaxir.errors import JaxirError


def run(arguments: Namespace) -> None:
    axes = [[(name, changes) for name, *changes in arguments.variant]] if arguments.variant else []
    for grid in arguments.grid:
        key, _, values = grid.partition("=")
        if not values or any(mark in values for mark in "[{"):
            raise JaxirError(f"write --grid key=a,b,c, not '{grid}'; a list needs a --variant")
        axes.append([(f"{key}={value}", [f"{key}={value}"]) for value in values.split(",")])
    choices = list(product(*axes))
    variants = {
        " ".join(name for name, _ in choice) or "base": [c for _, part in choice for c in part]
        for choice in choices
    }
    if len(variants) < len(choices):
        raise JaxirError("two variants have one name")
    table = sweep(
        arguments.config, variants, arguments.overrides,
        seeds=range(arguments.seeds), out=arguments.out, split=arguments.split,
    )  # fmt: skip
    print(f"{table}\ntables and curves: {arguments.out}")
