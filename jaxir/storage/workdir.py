"""A run's folder belongs to one experiment, and to one process at a time."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from filelock import FileLock, Timeout

from jaxir.errors import JaxirError, listing
from jaxir.io.files import write_file
from jaxir.storage.weights import RUN_WEIGHTS

FORMAT_VERSION = 2
RECORD, CONFIG, LOG, CHECKPOINTS = "run.json", "config.yaml", "log.jsonl", "checkpoints"
ROUNDS = "rounds"


class Identity(NamedTuple):
    values: dict[str, Any]
    """By dotted key."""
    off_default: Mapping[str, Any]
    """The config, nested, with only what differs from the defaults."""

    def changes_from(self, before: Mapping[str, Any]) -> list[str]:
        """A key that is newer than the run had its default value then."""
        known = {section for key in before for section in _sections(key)}

        def is_set(key: str) -> bool:
            new, node = next((s for s in _sections(key) if s not in known), key), self.off_default
            for part in new.split("."):
                if not isinstance(node, Mapping) or part not in node:
                    return False
                node = node[part]
            return True

        return [
            f"{key} was {before.get(key)}, now {self.values.get(key)}"
            for key in sorted(before.keys() | filter(is_set, self.values))
            if before.get(key) != self.values.get(key) or (key in before) != (key in self.values)
        ]


def _sections(key: str) -> Iterator[str]:
    return accumulate(key.split("."), "{}.{}".format)


def _from_format_1(values: dict[str, Any]) -> dict[str, Any]:
    """It gave every model the shipped ones' keys, turned off, and listed the user's sections."""
    off = ["model.trial", "model.pursuit", "model.prosecution.box_head"]
    off += ["model.defendant.box_head"] * ("model.trial.region" not in values)
    dropped = {key for key in off if not values.get(key)}
    dropped |= {"loss.terms and data.more", "model.trial.doubt_by_area"}
    return {key: value for key, value in values.items() if key not in dropped}


def check_workdir(workdir: Path, identity: Identity) -> None:
    """Refuses a folder that holds anything but the run that `identity` describes."""
    if not (workdir / RECORD).exists():
        if taken := [
            n for n in (CONFIG, LOG, CHECKPOINTS, ROUNDS, RUN_WEIGHTS) if (workdir / n).exists()
        ]:
            raise JaxirError(
                f"{workdir} is not a run but holds {listing(taken)}; use a new workdir"
            )
        return
    try:
        record = json.loads((workdir / RECORD).read_bytes())
        version, before = record["format_version"], record["identity"]
    except (ValueError, KeyError, TypeError) as error:
        raise JaxirError(f"{workdir / RECORD} is damaged; use a new workdir") from error
    if version > FORMAT_VERSION:
        raise JaxirError(f"{workdir} was made by a newer jaxir; upgrade to resume it")
    if changes := identity.changes_from(_from_format_1(before) if version == 1 else before):
        raise JaxirError(
            f"{workdir} holds a run with other settings: {listing(changes, 20)}. "
            f"Use a new workdir; init_from={workdir} starts it from this run's weights"
        )


@contextmanager
def claim_workdir(workdir: Path, identity: Identity, config: Mapping[str, Any]) -> Iterator[None]:
    """Locks the folder and saves the resolved config in it."""
    workdir.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(workdir / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise JaxirError(
            f"another run is using {workdir}; stop it, or use a new workdir"
        ) from error
    with lock:
        check_workdir(workdir, identity)
        record = {"format_version": FORMAT_VERSION, "identity": identity.values}
        write_file(workdir / RECORD, json.dumps(record, indent=1))
        write_file(workdir / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        yield
