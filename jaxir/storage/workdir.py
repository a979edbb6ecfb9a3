"""A run's folder belongs to one experiment, and to one process at a time."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from jaxir.errors import JaxirError, listing
from jaxir.io.files import write_file
from jaxir.storage.weights import RUN_WEIGHTS

FORMAT_VERSION = 1
RECORD, CONFIG, LOG, CHECKPOINTS = "run.json", "config.yaml", "log.jsonl", "checkpoints"
ROUNDS = "rounds"


def check_workdir(workdir: Path, identity: Mapping[str, Any]) -> None:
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

    def touched(key: str) -> bool:
        """A setting that is newer than the run counts only if it was a section then."""
        return key in before or any(key.startswith(f"{old}.") for old in before)

    changes = [
        f"{key} was {before.get(key)}, now {identity.get(key)}"
        for key in sorted(before.keys() | filter(touched, identity))
        if before.get(key) != identity.get(key)
    ]
    if changes:
        raise JaxirError(
            f"{workdir} holds a run with other settings: {listing(changes, 20)}. "
            f"Use a new workdir; init_from={workdir} starts it from this run's weights"
        )


@contextmanager
def claim_workdir(
    workdir: Path, identity: Mapping[str, Any], config: Mapping[str, Any]
) -> Iterator[None]:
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
        record = {"format_version": FORMAT_VERSION, "identity": identity}
        write_file(workdir / RECORD, json.dumps(record, indent=1))
        write_file(workdir / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        yield
