"""YAML files and key=value overrides, merged into one mapping."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import yaml

from jaxir.errors import JaxirError, listing
from jaxir.io.files import read_text
from jaxir.settings import merge, nest

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the configs inside the package; a checkout holds them beside it.
_PACKAGED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


class _Loader(yaml.SafeLoader):
    """Leaves numbers and dates as text for pydantic: YAML's guesses would mangle a folder `007`."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        start: [(tag, rule) for tag, rule in rules if tag.endswith((":null", ":merge"))]
        for start, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise yaml.MarkedYAMLError(
                problem=f"'{twice[0]}' is set twice", problem_mark=node.start_mark
            )
        return super().construct_mapping(node, deep)


def find_config(name: str | Path, beside: Path = Path()) -> Path:
    """A path, or the name of a config that comes with jaxir."""
    packaged = {path.stem: path for path in sorted(_PACKAGED.glob("*.yaml"))}
    if (beside / name).is_file():
        return beside / name
    if Path(name).parent in (Path(), Path("configs")) and Path(name).stem in packaged:
        return packaged[Path(name).stem]
    raise JaxirError(
        f"there is no config '{name}'; give a path, or one of: {listing(packaged, 40)}"
    )


Overrides = Mapping[str, Any] | Sequence[str]
"""Values by dotted key, or `key=value` words."""


def by_key(overrides: Overrides) -> list[tuple[str, Any]]:
    if isinstance(overrides, Mapping):
        return [(k, fspath(v) if isinstance(v, PathLike) else v) for k, v in overrides.items()]
    pairs = []
    for override in overrides.split() if isinstance(overrides, str) else overrides:
        key, equals, text = override.partition("=")
        if not (key and equals):
            raise JaxirError(
                f"'{override}' is not an override; write key=value, as in train.steps=100"
            )
        is_yaml = text.startswith(("[", "{")) or text == "null"
        pairs.append((key, _parse(text, override) if is_yaml else text))
    return pairs


def model_changes(overrides: Overrides) -> dict[str, Any]:
    """Those under `model`, as a `load` takes them."""
    return nest(dict(by_key(overrides))).get("model") or {}


def read_config(path: Path, *layers: Overrides) -> dict[str, Any]:
    values = _with_bases(path, ())
    for key, value in (pair for overrides in layers for pair in by_key(overrides)):
        values = merge(values, nest({key: value}))
    return values


def _parse(text: str, source: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise JaxirError(f"{source}, line {line}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise JaxirError(f"{source} is not YAML text") from error


def _with_bases(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in children:
        raise JaxirError(f"{path} is its own base")
    values = _parse(read_text(path), path)
    if not isinstance(values, dict):
        raise JaxirError(f"{path} must hold `key: value` lines")
    if (base := values.pop("base", None)) is None:
        return values
    inherited = _with_bases(find_config(str(base), path.parent), (*children, path.resolve()))
    return merge(inherited, values)
