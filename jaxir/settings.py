"""The base of every config class."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from jaxir.errors import JaxirError


class Settings(BaseModel):
    """Frozen, and so hashable: a config can be a static argument of `jax.jit`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                nearest = get_close_matches(str(key), cls.model_fields, n=1, cutoff=0)[0]
                raise ValueError(f"unknown key '{key}'; the nearest is '{nearest}'")
        return values


def flatten(tree: Mapping[str, Any], separator: str = ".") -> dict[str, Any]:
    """Nested mappings as one, with joined keys."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}{separator}{k}": v for k, v in flatten(value, separator).items()}
        else:
            flat[key] = value
    return flat


def merge(base: Any, changes: Any) -> Any:
    """`base` with `changes` laid over it, section by section."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: merge(base.get(key), value) for key, value in changes.items()}


def nest(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted keys as sections."""
    nested: dict[str, Any] = {}
    for key, value in changes.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        nested = merge(nested, value)
    return nested


def without(values: Mapping[str, Any], *keys: str) -> Mapping[str, Any]:
    """Less those of the dotted keys that are null or false."""
    for key in keys:
        first, _, rest = key.partition(".")
        if rest and isinstance(values.get(first), Mapping):
            values = {**values, first: without(values[first], rest)}
        elif not rest and str(values.get(first)).lower() in ("none", "false"):
            values = {name: value for name, value in values.items() if name != first}
    return values


TypePicker = Callable[[Mapping[str, Any]], tuple[type[Any], Mapping[str, Any]]]


def typed_by(pick_type: TypePicker) -> BeforeValidator:
    """For a section whose own values decide its class."""

    def parse(values: Any, info: ValidationInfo) -> Any:
        if not isinstance(values, Mapping):
            return values
        kind, values = pick_type(values)
        return kind.model_validate(values, context=info.context)

    return BeforeValidator(parse)


def _is_quoted(fault: Mapping[str, Any]) -> bool:
    """Our own errors name the value themselves."""
    cause = fault.get("ctx", {}).get("error")
    return isinstance(fault["input"], str) and not isinstance(cause, JaxirError)


_Parsed = TypeVar("_Parsed", bound=Settings)


def parse_settings(
    kind: type[_Parsed], values: Mapping[str, Any], source: object, context: Any = None
) -> _Parsed:
    try:
        return kind.model_validate(values, context=context)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'top level'}: "
            + fault["msg"].removeprefix("Value error, ")
            + (f", not '{fault['input']}'" if _is_quoted(fault) else "")
            for fault in error.errors()
        ]
        raise JaxirError(f"{source}: {'; '.join(faults)}") from error
