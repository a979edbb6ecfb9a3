"""The run's JSON Lines log."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxir.io.files import write_file


def read_log(path: Path) -> list[dict[str, Any]]:
    """Every whole line: a killed run may have left half of its last."""
    lines = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


class Log:
    def __init__(self, path: Path, resumed_step: int) -> None:
        """Drops the entries after `resumed_step`, since those steps are about to run again."""
        self._path = path
        kept = [entry for entry in read_log(path) if entry["step"] <= resumed_step]
        self.seconds_before: float = kept[-1]["seconds"] if kept else 0.0
        write_file(path, "".join(f"{json.dumps(entry)}\n" for entry in kept))

    def write(self, entry: Mapping[str, Any]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"{json.dumps(entry)}\n")
