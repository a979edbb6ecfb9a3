"""Listing, reading and writing files as people really keep them."""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jaxir.errors import JaxirError


def natural_key(name: object) -> list[tuple[int, str]]:
    """Sorts 2.png before 10.png."""
    parts = re.split(r"([0-9]+)", str(name))
    return [(int(part), "") if index % 2 else (0, part) for index, part in enumerate(parts)]


def local_folder(place: str | Path, setting: str) -> Path:
    """`Path` would take gs://bucket/run for a folder named `gs:`."""
    if re.match(r"[A-Za-z][\w+.-]+:[/\\]", str(place)):
        raise JaxirError(
            f"{setting} is the address {place}, and jaxir uses only folders on this machine; "
            "mount it, with gcsfuse for instance, and give that folder"
        )
    return Path(place).expanduser()


def list_folder(folder: Path) -> list[Path]:
    """Entries in natural order, without what operating systems leave behind."""
    if not folder.is_dir():
        raise JaxirError(f"{folder} is not a folder")
    entries = (p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX")))
    return sorted(entries, key=lambda path: natural_key(path.name))


def subfolders(folder: Path) -> list[Path]:
    return list(filter(Path.is_dir, list_folder(folder)))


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


def check_exists(path: Path) -> None:
    if not path.exists():
        raise JaxirError(f"{path} does not exist")


def read_text(path: Path) -> str:
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), errors="replace")


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise JaxirError(f"{path}, line {error.lineno}: not JSON: {error.msg}") from error


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*values: object) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def fingerprint(paths: Iterable[Path]) -> str:
    """Changes with the files' names and sizes, and not when their folder moves."""
    return digest(*((path.name, path.stat().st_size) for path in paths))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{digest(path.name)}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def to_utf8(text: str) -> bytes:
    """A file's name in it may not be Unicode."""
    return text.encode(errors="backslashreplace")


def write_file(path: Path, content: bytes | str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(to_utf8(content) if isinstance(content, str) else content)
