"""Weight files: safetensors, with the model's kind and config in the metadata."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from jaxir.errors import JaxirError, listing
from jaxir.io.files import write_file
from jaxir.settings import flatten

FORMAT_VERSION = 1
TRAINED_ON = "trained_on"
"""Among the notes: a digest of each image and recording that the weights have learned from."""
RUN_WEIGHTS = "weights.safetensors"
DEFAULT_DETECTOR, DEFAULT_MULTI_DETECTOR, DEFAULT_TRACKER = "courtnet", "courtnet-halmstad", "ucdt"
_SHIPPED = Path(__file__).parent / "shipped"


@dataclass(frozen=True)
class Weights:
    kind: str
    """`courtnet`, `mae` or `ucdt`."""
    config: dict[str, Any]
    variables: dict[str, Any]
    notes: dict[str, Any] = field(default_factory=dict)
    """Where they came from, such as the step and its validation scores, and `TRAINED_ON`."""


def encode_weights(weights: Weights) -> bytes:
    tensors = {k: np.asarray(v, order="C") for k, v in flatten(weights.variables, "/").items()}
    header = {
        "format_version": FORMAT_VERSION,
        "kind": weights.kind,
        "config": weights.config,
        "notes": weights.notes,
    }
    return save(tensors, {"jaxir": json.dumps(header)})


def save_weights(path: Path, weights: Weights) -> None:
    write_file(path, encode_weights(weights))


def find_weights(source: str | Path, kind: str) -> Path:
    """The file that a shipped name, a run folder or a path stands for."""
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob("*.safetensors"))}
    if isinstance(source, str) and source in shipped:
        return shipped[source]
    path = Path(source).expanduser()
    if path.is_dir():
        if not (path / RUN_WEIGHTS).is_file():
            raise JaxirError(
                f"{path} holds no {RUN_WEIGHTS}: it is not a run, or has not saved yet"
            )
        return path / RUN_WEIGHTS
    if not path.is_file():
        names = listing(name for name in shipped if name.startswith(kind))
        known = f"; the shipped ones are: {names}" if names else ""
        raise JaxirError(f"'{source}' is not a run folder or a weights file{known}")
    return path


def load_weights(source: str | Path, *kinds: str) -> Weights:
    """Refuses weights that are of none of the `kinds`."""
    path = find_weights(source, kinds[0])
    variables: dict[str, Any] = {}
    try:
        with safe_open(path, "np") as file:
            header = json.loads((file.metadata() or {})["jaxir"])
            for key in file.keys():  # noqa: SIM118
                *parents, name = key.split("/")
                node = variables
                for parent in parents:
                    node = node.setdefault(parent, {})
                node[name] = file.get_tensor(key)
    except (SafetensorError, KeyError, json.JSONDecodeError) as error:
        raise JaxirError(
            f"{path} is damaged or is not jaxir weights; `jaxir convert` imports .pth and .mat"
        ) from error
    if header["format_version"] > FORMAT_VERSION:
        raise JaxirError(f"{path} was saved by a newer jaxir; upgrade to open it")
    if header["kind"] not in kinds:
        hint = "; train from them with init_from=" if header["kind"] == "mae" else "; name others"
        raise JaxirError(f"{path} holds {header['kind']} weights, not {kinds[0]} ones{hint}")
    return Weights(header["kind"], header["config"], variables, header["notes"])


def trained_on(source: str | Path) -> set[str]:
    """Of weights that `load_weights` has opened. Empty for those that keep no record."""
    with safe_open(find_weights(source, ""), "np") as file:
        return set(json.loads(file.metadata()["jaxir"])["notes"].get(TRAINED_ON, ()))


def check_shapes(found: Mapping[str, Any], expected: Mapping[str, Any], source: object) -> None:
    """Refuses variables that would leave part of a model unset, or unused."""
    have, need = ({k: v.shape for k, v in flatten(t, "/").items()} for t in (found, expected))
    wrong = [
        f"{key} is {have.get(key, 'absent')} where the model has {need.get(key, 'none')}"
        for key in sorted(have.keys() | need.keys())
        if have.get(key) != need.get(key)
    ]
    if wrong:
        raise JaxirError(f"{source} does not fit this model: {listing(wrong, 3)}")
