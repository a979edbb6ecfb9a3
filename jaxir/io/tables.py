"""Text tables of numbers, as people and spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jaxir.errors import JaxirError
from jaxir.io.files import read_text

_TO_SPACES = str.maketrans(',;\t"', "    ")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"""\d"?[;\t]"?-?\d+,\d|\d,\d+"?[;\t]"?[-\d]""")
_DOUBTFUL_COMMA = re.compile(r'"-?\d+,\d+"|\d,\d+ +-?\d')
_EMPTY_CELL = re.compile(r"\d([,;\t]) *\1+ *[-\d]")
_WORDS = {"": "nan", "true": "1", "false": "0"}


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    """In lower case, without units, spaces or punctuation. Empty if there is none."""
    lines: dict[int, str]
    """The rows, by their line's number."""

    def find(self, names: Sequence[str]) -> str | None:
        """The first of these names that a column has."""
        name = next((name for name in names if name in self.header), None)
        if name and self.header.count(name) > 1:
            raise JaxirError(f"{self.path} has two columns named {name}")
        return name

    def texts(self, names: Sequence[str]) -> np.ndarray:
        """(rows, names) cells."""
        separator = _separator(next(iter(self.lines.values()), ""))
        rows = {number: _cells(line, separator) for number, line in self.lines.items()}
        width = len(self.header)
        for number, row in rows.items():
            if len(row) > width or self.lines[number].count(separator) < width - 1:
                raise self._fault(number, f"{len(row)} values, where the header has {width}")
            row += [""] * (width - len(row))
        columns = list(map(self.header.index, names))
        cells = [[row[column] for column in columns] for row in rows.values()]
        return np.array(cells, str).reshape(len(rows), len(names))

    def columns(self, names: Sequence[str]) -> np.ndarray:
        """(rows, names) numbers. Cells that are all empty are NaNs, as pandas writes them."""
        values = []
        for number, cells in zip(self.lines, self.texts(names).tolist(), strict=True):
            if "" in cells and any(cells):
                raise self._fault(number, f"{names[cells.index('')]} is empty")
            values.append(self._parse(number, [_WORDS.get(cell.lower(), cell) for cell in cells]))
        return np.array(values, float).reshape(len(self.lines), len(names))

    def rows(self) -> list[list[float]]:
        """Each row's numbers, however many."""
        return [self._parse(number, _words(line)) for number, line in self.lines.items()]

    def numbers(self) -> np.ndarray:
        """(rows, columns), where columns are known by their places."""
        text = "\n".join(self.lines.values())
        if empty := _EMPTY_CELL.search(text):
            number = list(self.lines)[text.count("\n", 0, empty.start())]
            raise self._fault(number, "an empty cell; fill it, with -1 if it is unknown")
        try:
            return np.loadtxt(text.translate(_TO_SPACES).split("\n"), ndmin=2, comments=None)
        except ValueError as error:
            rows = self.rows()
            odd = (
                pair for pair in zip(self.lines, rows, strict=True) if len(pair[1]) != len(rows[0])
            )
            number, row = next(odd, (min(self.lines), []))
            raise self._fault(
                number, f"{len(row)} values, where the first row has {len(rows[0])}"
            ) from error

    def _parse(self, number: int, cells: list[str]) -> list[float]:
        if bad := [cell for cell in cells if not _NUMBER.fullmatch(cell)]:
            raise self._fault(
                number, f"'{bad[0]}' is not a number; write NaN where there is no box"
            )
        return list(map(float, cells))

    def _fault(self, number: int, fault: str) -> JaxirError:
        return JaxirError(f"{self.path}, line {number}: {fault}")


def read_table(path: Path, known: Collection[str] = (), text: str | None = None) -> Table:
    """A line above the rows is a header if it has `known` names, or a name for each column."""
    text = read_text(path) if text is None else text
    lines = unicodedata.normalize("NFKC", text).replace("\u2212", "-").splitlines()
    first = next((number for number, line in enumerate(lines) if _is_row(line)), len(lines))
    above = [number for number in range(first) if _words(lines[number])]
    names = {number: _names(lines[number], _separator(lines[number])) for number in above}
    header: list[str] = []
    if named := [number for number in above if _is_mostly(names[number], known)]:
        header, first = names[named[-1]], named[-1] + 1
    elif above and first == len(lines):
        raise JaxirError(f"{path} holds no rows of numbers")
    elif above:
        candidate = _names(lines[above[-1]], separator := _separator(lines[first]))
        width, count = len(_words(lines[first])), len(list(filter(None, candidate)))
        if count in (width, width - 1) or (count > 3 and separator != " "):
            header = candidate
    body = _with_decimal_points("\n".join(lines[first:]), path).split("\n")
    rows = {number: line for number, line in enumerate(body, first + 1) if line.strip(',;\t" ')}
    return Table(path, header, rows)


def _words(line: str) -> list[str]:
    return line.translate(_TO_SPACES).split()


def _separator(line: str) -> str:
    return max("\t;,", key=line.count) if re.search("[\t;,]", line.strip()) else " "


def _cells(line: str, separator: str) -> list[str]:
    """Without the empty ones that a spreadsheet leaves at the end."""
    line = line.strip() if separator == " " else line
    cells = [
        c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _names(line: str, separator: str) -> list[str]:
    plain = re.sub(r"^\s*[#%]+| ?[(\[].*?[)\]]", "", line.lower())
    return [re.sub(r"[\W_]", "", cell).removesuffix("px") for cell in _cells(plain, separator)]


def _is_mostly(names: list[str], known: Collection[str]) -> bool:
    """A title may happen to have a word or two that are also columns' names."""
    count = sum(name in known for name in names)
    return count > 3 or 2 * count >= max(len(names), 3)


def _is_row(line: str) -> bool:
    """Three numbers are enough, so that a row with one bad cell is not skipped as a title."""
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in _words(line)) >= 3 or "#N/A" in line


def _with_decimal_points(text: str, path: Path) -> str:
    if "," not in text or not any(mark in text for mark in ';\t" '):
        return text
    if _DECIMAL_COMMA.search(text):
        if re.search(r"\d\.\d", text):
            raise JaxirError(f"{path} has both commas and points in its numbers; keep to points")
        return text.replace(",", ".")
    if _DOUBTFUL_COMMA.search(text):
        raise JaxirError(f"{path} may have decimal commas; write decimals with a point")
    return text
