"""Several methods' scores on the same items, with intervals and paired differences."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from jaxir.errors import JaxirError, listing
from jaxir.metrics.ratios import Interval, Ratios, interval, resample, scores


class Score(NamedTuple):
    value: float | None
    interval: Interval | None


class Difference(NamedTuple):
    method: str
    minus: str
    scores: dict[str, Score]


@dataclass(frozen=True)
class Comparison:
    scores: dict[str, dict[str, Score]]
    """By method, then by the score's name."""
    differences: list[Difference]


def compare(methods: Mapping[str, Ratios], paired: Collection[str] | None = None) -> Comparison:
    """Differences are taken between every two of `paired`, which is all methods by default."""
    values = {method: scores(ratios) for method, ratios in methods.items()}
    draws = {method: resample(ratios) for method, ratios in methods.items()}

    def difference(a: str, b: str, name: str) -> Score:
        first, second = values[a].get(name), values[b].get(name)
        if first is None or second is None:
            return Score(None, None)
        return Score(first - second, interval(draws[a][name] - draws[b][name]))

    return Comparison(
        {m: {n: Score(v, interval(draws[m][n])) for n, v in values[m].items()} for m in methods},
        [
            Difference(a, b, {name: difference(a, b, name) for name in values[a]})
            for a, b in combinations(methods if paired is None else paired, 2)
        ],
    )


def name_methods(arguments: Sequence[str]) -> dict[str, Path]:
    """NAME=FOLDER, or a folder, named by as much of its path as sets it apart."""
    given: list[tuple[str, Path]] = []
    for argument in arguments:
        name, equals, path = argument.partition("=")
        given.append(
            (name, Path(path)) if equals and not Path(argument).exists() else ("", Path(argument))
        )
    for depth in range(1, 20):
        named = {name or "/".join(path.resolve().parts[-depth:]): path for name, path in given}
        if len(named) == len(given):
            return named
    raise JaxirError(f"{listing(arguments)} name a method twice")


def check_complete(source: Path, found: Mapping[str, Path], expected: Collection[str]) -> None:
    """A mean over fewer or other items would not be comparable with anyone else's."""
    faults = []
    if missing := [name for name in expected if name not in found]:
        faults.append(f"lacks results for {len(missing)} of {len(expected)}: {listing(missing)}")
    if extra := [path.name for name, path in found.items() if name not in expected]:
        faults.append(f"has results with no truth: {listing(extra)}")
    if faults:
        raise JaxirError(f"{source} {'; and it '.join(faults)}")
