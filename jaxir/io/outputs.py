"""A command's files in its output folder. It replaces only what it wrote and nobody has changed.

Each job has a journal in `.jaxir/`, with a line for each file. The line is written before the file
appears, so that a run which is killed leaves nothing that the next cannot account for.
"""

import csv
import hashlib
import io
import json
import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO, Self, TextIO

from filelock import FileLock, Timeout

from jaxir.errors import JaxirError, listing
from jaxir.io.files import digest, file_digest, local_folder, to_utf8, write_file

JOURNALS = ".jaxir"
_Entry = dict[str, Any]


class OutputError(JaxirError):
    """Unlike a fault in one input, it ends the whole command."""


class Outputs:
    """Refuses at once, changing nothing. The first write clears the job's earlier files.

    `names` are all that the job may write; `folder/*.png` stands for any number of files. `inputs`
    are neither replaced nor cleared. `keys` say what a file is made from: one that was saved under
    the same key is `kept`, and need not be made again.
    """

    def __init__(
        self,
        folder: str | Path,
        job: str,
        names: Collection[str],
        inputs: Iterable[Path] = (),
        keys: Mapping[str, str] | None = None,
    ) -> None:
        self.folder, self._names, self._keys = local_folder(folder, "--out"), names, keys or {}
        self._inputs = {path.resolve() for path in inputs}
        self._path = self.folder / JOURNALS / f"{digest(job)}.jsonl"
        self._journal: BinaryIO | None = None
        self._open, self._recording = ExitStack(), Lock()
        nearest = next(filter(os.path.lexists, (self.folder, *self.folder.parents)))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            raise OutputError(
                f"{nearest} is not a folder that can be written; choose another --out"
            )
        self.kept = set(filter(self._is_current, self._check().values()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def clear(self) -> None:
        """Removes what is stale, as the first write does."""
        with self._recording:
            self._journal = self._journal or self._begin()

    def write(self, name: str, content: bytes | str) -> None:
        data = to_utf8(content) if isinstance(content, str) else content
        self._record(name, sha256=hashlib.sha256(data).hexdigest())
        write_file(self._vacant(name), data)

    @contextmanager
    def stream(self, name: str) -> Iterator[BinaryIO]:
        """A file that can be read while it grows."""
        self._record(name)
        path = self._vacant(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        growing = _BackdatedFile(path)
        try:
            with io.BufferedWriter(growing) as file:
                self._record(name, modified=growing.modified)
                yield file
        finally:
            self._record(name, sha256=file_digest(path))
            path.touch()

    @contextmanager
    def text(self, name: str) -> Iterator[TextIO]:
        with (
            self.stream(name) as file,
            io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as text,
        ):
            yield text

    @contextmanager
    def table(
        self, name: str, header: Sequence[str]
    ) -> Iterator[Callable[[Iterable[object]], None]]:
        """A function that writes one row of a CSV file."""
        with self.text(name) as file:
            writer = csv.writer(file)
            writer.writerow(header)
            yield lambda row: writer.writerow(map(_cell, row))

    def _vacant(self, name: str) -> Path:
        path = self.folder / name
        if name in self.kept:
            path.unlink()
        if os.path.lexists(path):
            raise OutputError(f"{path} appeared during the run, and was left as it is")
        return path

    def _record(self, name: str, **facts: object) -> None:
        self.clear()
        with self._recording:
            assert self._journal
            self._journal.write(_line({"name": name, "key": self._keys.get(name)} | facts))
            self._journal.flush()

    def _begin(self) -> BinaryIO:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._path.with_suffix(".lock"), thread_local=False)
        try:
            self._open.enter_context(lock.acquire(blocking=False))
        except Timeout as error:
            raise OutputError(
                f"another run is writing the same files in {self.folder}; choose another --out"
            ) from error
        staying, claimed = [], set(self._claimed())
        for path, name in self._check().items():
            is_input = path not in claimed and not self._inputs.isdisjoint(_and_above(path))
            if self._is_current(name) or is_input:
                staying.append(self._entries[name])
                continue
            path.unlink()
            with suppress(OSError):  # stops at the first folder that is not empty
                os.removedirs(path.parent)
        left = {name for name in self._entries if (self.folder / name).exists()}
        if changed := left - {entry["name"] for entry in staying}:
            logging.getLogger(__name__).warning(
                "left in %s from an earlier run, since they were changed: %s",
                self.folder, listing(sorted(changed)),
            )  # fmt: skip
        self.kept &= {entry["name"] for entry in staying}
        write_file(self._path, b"".join(map(_line, staying)))
        return self._open.enter_context(self._path.open("ab"))

    def _check(self) -> dict[Path, str]:
        """The job's unchanged files. Refuses if any other is in the way."""
        self._entries = _read_journal(self._path)
        own = {
            self.folder / name: name
            for name, entry in self._entries.items()
            if _is_unchanged(self.folder / name, entry)
        }
        claimed = list(self._claimed())
        if read := [path for path in claimed if path.resolve() in self._inputs]:
            raise OutputError(
                f"the output would overwrite the input {read[0]}; choose another --out"
            )
        if others := [path for path in claimed if path not in own] or self._in_others_folders():
            changed = others[0].relative_to(self.folder).as_posix() in self._entries
            reason = "changed since jaxir wrote it" if changed else "not written by this command"
            raise OutputError(
                f"{others[0]} was {reason}"
                + (f" (also in the way: {listing(others[1:], 3)})" if others[1:] else "")
                + "; move or delete it, or choose another --out"
            )
        return own

    def _claimed(self) -> Iterator[Path]:
        """What lies where the job may write."""
        for name in self._names:
            path = self.folder / name
            if name.endswith(f"/*{path.suffix}"):
                yield from sorted(path.parent.glob(f"[!.]{path.name}"))
            elif os.path.lexists(path):
                yield path

    def _in_others_folders(self) -> list[Path]:
        """Results must not get mixed into, say, a data set's own masks/."""
        used, wanted = (
            {name.partition("/")[0] for name in names if "/" in name}
            for names in (self._entries, self._names)
        )
        found: list[Path] = []
        for folder in (self.folder / name for name in sorted(wanted - used)):
            found += filter(Path.is_file, [folder, *sorted(folder.rglob("[!.]*"))])
        return found

    def _is_current(self, name: str) -> bool:
        return name in self._keys and self._entries[name].get("key") == self._keys[name]


class _BackdatedFile(io.FileIO):
    """Keeps its first modification time while it grows, so that an edit after a crash shows."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "x")
        self.modified = path.stat().st_mtime_ns

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        finally:
            with suppress(OSError):  # some network disks keep their own times
                os.utime(self.name, ns=(self.modified, self.modified))


def _and_above(path: Path) -> list[Path]:
    return [path := path.resolve(), *path.parents]


def _line(entry: _Entry) -> bytes:
    return f"{json.dumps(entry)}\n".encode()


def _read_journal(path: Path) -> dict[str, _Entry]:
    entries = {}
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        with suppress(ValueError, KeyError, TypeError):  # a crash may cut the last line
            entry = json.loads(line)
            if not (name := Path(entry["name"])).anchor and ".." not in name.parts:
                entries[entry["name"]] = entry
    return entries


def _is_unchanged(path: Path, entry: _Entry) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    if "sha256" in entry:
        return file_digest(path) == entry["sha256"]
    status = path.stat()
    return not status.st_size or status.st_mtime_ns == entry.get("modified")


def _cell(value: object) -> object:
    # A spreadsheet would run a name that starts like a formula.
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
