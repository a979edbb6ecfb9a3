"""A user's own modules and functions as settings: the object itself, or `module:name`."""

import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import flax.linen as nn
from pydantic import AfterValidator, BeforeValidator, PlainSerializer, ValidationInfo

from jaxir.errors import JaxirError

MAY_IMPORT = {"may_import": True}
"""The context for a config. Weights are read without it, so opening them runs nobody's code."""


def import_own(name: str) -> ModuleType:
    """As `import name` in the current folder."""
    if "" not in sys.path:
        sys.path.append("")
    try:
        return import_module(name)
    except (ImportError, ValueError, TypeError) as error:
        raise JaxirError(f"the module '{name}' cannot be imported: {error}") from error


def _stem(module: object) -> str:
    return Path(getattr(module, "__dict__", {}).get("__file__") or "__main__").stem


def _name_of(thing: Any) -> str:
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    module = named.__module__
    # A script goes by its file's name, under which another program can import it.
    return f"{_stem(sys.modules[module]) if module == '__main__' else module}:{named.__qualname__}"


def _find(name: str, may_import: bool) -> Any:
    module, colon, path = name.partition(":")
    if not colon:
        raise ValueError("write module:name")
    loaded = [m for key, m in list(sys.modules.items()) if module in (key, _stem(m))]
    for home in loaded or ([import_own(module)] if may_import else []):
        with suppress(AttributeError):
            return attrgetter(path)(home)
    hint = "" if may_import else f"; import {module} first, or add --import {module} to the command"
    raise JaxirError(f"{name} is not defined{hint}")


def _resolve(value: Any, info: ValidationInfo) -> Any:
    return _find(value, info.context == MAY_IMPORT) if isinstance(value, str) else value


def _has_a_name(module: type) -> type:
    if "<locals>" in module.__qualname__:
        raise ValueError(f"define {module.__name__} at the top level, or weights could not name it")
    return module


_BY_NAME = PlainSerializer(_name_of, when_used="json")
OwnFunction = Annotated[Callable[..., Any], BeforeValidator(_resolve), _BY_NAME]
OwnModule = Annotated[
    type[nn.Module], BeforeValidator(_resolve), AfterValidator(_has_a_name), _BY_NAME
]


def run_own(module: type[nn.Module], name: str, x: Any, shape: tuple[int | None, ...]) -> Any:
    """Inside a Flax module. In `shape`, None is any length."""
    y = module(name=name)(x)
    if y.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, y.shape, strict=True)):
        raise JaxirError(f"{module.__name__} turns {x.shape} into {y.shape}; {shape} is needed")
    return y
