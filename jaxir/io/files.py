"""Listing, reading and writing files as people really keep them."""

import csv
import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from jaxir.errors import JaxirError


def natural_key(name: object) -> list[tuple[int, str]]:
    """Sorts 2.png before 10.png."""
    parts = re.split(r"([0-9]+)", str(name))
    return [(int(part), "") if index % 2 else (0, part) for index, part in enumerate(parts)]


def list_folder(folder: Path) -> list[Path]:
    """Entries in natural order, without what operating systems leave behind."""
    if not folder.is_dir():
        raise JaxirError(f"{folder} is not a folder")
    entries = (p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX")))
    return sorted(entries, key=lambda path: natural_key(path.name))


def list_files(folder: Path, suffixes: Collection[str], recursive: bool = False) -> list[Path]:
    found = []
    for path in list_folder(folder):
        if path.is_dir():
            found += list_files(path, suffixes, recursive) if recursive else []
        elif path.suffix.lower() in suffixes:
            found.append(path)
    return found


def by_name(paths: Iterable[Path], name_of: Callable[[Path], str]) -> dict[str, Path]:
    """Refuses two files with one name, since either might be the one meant."""
    named: dict[str, Path] = {}
    for path in paths:
        if (first := named.setdefault(name_of(path), path)) != path:
            raise JaxirError(f"{first} and {path} stand for the same item; remove one")
    return named


def read_text(path: Path) -> str:
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), errors="replace")


def fingerprint(paths: Iterable[Path]) -> str:
    """Changes with the files' names and sizes, and not when their folder moves."""
    listed = json.dumps([(path.name, path.stat().st_size) for path in paths])
    return hashlib.sha256(listed.encode()).hexdigest()[:16]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace")


@contextmanager
def csv_rows(path: Path, header: Sequence[str]) -> Iterator[Callable[[Iterable[object]], None]]:
    """A function that writes one row."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        yield lambda row: writer.writerow(map(_cell, row))


def _cell(value: object) -> object:
    # A spreadsheet would run a name that starts like a formula.
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    existing = {path.resolve() for path in outputs if path.exists()}
    for path in inputs if existing else ():
        if path.resolve() in existing:
            raise JaxirError(f"the output would overwrite the input {path}; choose another --out")
