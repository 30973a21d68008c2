"""Detection of a text table's separator, decimal mark, header and first row of data."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from slowmodes.errors import EmptyFileError, SlowmodesError

COMMENT = ("#", "@", "&")

_CANDIDATES = [(s, d) for s in (";", "\t") for d in ".,"] + [
    *((",", "."), ("|", "."), (" ", "."), (" ", ","), (",", ","))
]
_NUMBER = r"[-+]?((\d+{0}?\d*|{0}\d+)(e[-+]?\d+)?|nan|inf(inity)?)"
_NUMBERS = {mark: re.compile(_NUMBER.format(re.escape(mark)), re.IGNORECASE) for mark in ".,"}
_LINE_COUNT = 2000  # from which the layout is detected
_DATA_LINE = re.compile(r'(?m)^(?![ \t"]*[#@&])(?!(?:.*?\b[^\W\d]{2,}[:,.]? ){3}).*\d')  # no prose
_UNIT = re.compile(r"[(\[]?(|-|[fpnuµm]s|deg\w*|°|rad\w*|nm|å|k(j|cal)/mol)[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    """A field `separator`, where " " means any whitespace, and a `decimal` mark."""

    separator: str
    decimal: str

    def split_fields(self, line: str) -> list[str]:
        """Split `line` into stripped fields."""
        if self.separator == " ":
            return line.split()
        cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True), [])
        return [cell.strip() for cell in cells]

    def count_numbers(self, line: str) -> int:
        """Count the numeric fields of `line`."""
        return sum(bool(_NUMBERS[self.decimal].fullmatch(cell)) for cell in self.split_fields(line))


@dataclass(frozen=True)
class Layout:
    """The structure of a text table.

    Parameters
    ----------
    dialect, width
        How a row is split, and into how many fields.
    start
        Offset in the text of the line that holds the first frame.
    names, header
        The column names and the line that holds them; None and "" if there is none.
    """

    dialect: Dialect
    width: int
    start: int
    names: list[str] | None
    header: str


def is_blank(line: str) -> bool:
    """Whether `line` holds only whitespace, separators and quotes."""
    return not line.strip(' \t,;|"')


def detect_layout(text: str, source: str) -> Layout:
    """Detect the layout of the table `text`, under a header of any length. Errors name `source`.

    The dialect is the one under which the largest fraction of fields is numeric.
    """
    data_offset = match.start() if (match := _DATA_LINE.search(text)) else 0
    header_count = text.count("\n", 0, data_offset)
    lines = text[: data_offset + (1 << 22)].split("\n", header_count + _LINE_COUNT)
    lines = lines[: header_count + _LINE_COUNT]
    rows = {
        i: line.partition("#")[0]
        for i, line in enumerate(lines)
        if not is_blank(line)
        and not line.lstrip(' \t"').startswith(COMMENT)
        and (i >= header_count or header_count < _LINE_COUNT / 20)
    }
    sample = list(rows.values())[:: -(len(rows) // 30 + 1)]

    def compute_numeric_fraction(dialect: Dialect) -> float:
        cells = [cell for line in sample for cell in dialect.split_fields(line) if cell]
        return sum(map(dialect.count_numbers, sample)) / max(len(cells), 1)

    dialect = max((Dialect(*candidate) for candidate in _CANDIDATES), key=compute_numeric_fraction)
    if not compute_numeric_fraction(dialect):
        if len(rows) < 2:
            raise EmptyFileError(source)
        raise SlowmodesError(
            f"{source} holds no table of numbers. Check the name; for coordinates, set topology."
        )
    numeric = [line for line in sample if dialect.count_numbers(line)]
    width, number_count = Counter(
        (len(dialect.split_fields(s)), dialect.count_numbers(s)) for s in numeric
    ).most_common(1)[0][0]
    first, *later = (
        i
        for i, line in rows.items()
        if len(dialect.split_fields(line)) >= width
        and 2 * dialect.count_numbers(line) > number_count
    )
    while first and first - 1 not in rows and not lines[first - 1].lstrip().startswith(COMMENT):
        if (
            len(dialect.split_fields(lines[first - 1])),
            dialect.count_numbers(lines[first - 1]),
        ) != (width, number_count):
            break
        first -= 1  # a row whose text fields look like prose
        rows[first] = lines[first]
    first_cells = [cell for cell in dialect.split_fields(rows[first]) if cell]
    if (
        later
        and first_cells == list(map(str, range(len(first_cells))))
        and len(first_cells) > 1
        and not rows[later[0]].replace(dialect.separator, "").strip().isdigit()
    ):
        first = later[0]  # pandas names columns 0, 1, 2, …
    if len(skipped := [i for i in rows if i < first and dialect.count_numbers(rows[i]) > 1]) > 5:
        raise SlowmodesError(
            f"{source}, line {skipped[0] + 1} holds numbers, but not in the {width} columns that "
            f"begin at line {first + 1}. Keep one table in the file."
        )
    start = sum(len(line) + 1 for line in lines[:first])
    header_lines = [line for line in lines[:first] if re.search(r"\w", line)]
    uncommented = [line for line in header_lines if not line.lstrip().startswith(COMMENT)]
    names, header = _parse_header(uncommented[-2:], dialect, width)
    if names is None:
        names, header = _parse_header(header_lines[-2:], dialect, width)
    if names is None and uncommented and re.search(r"(?i)\b(time|bias)\b", uncommented[-1]):
        raise SlowmodesError(
            f"{source}: the header {uncommented[-1].strip()[:60]!r} does not name each of the "
            f"{width} columns once. Separate the names as the numbers are, and quote those that "
            "contain spaces."
        )
    if width == 1 and dialect.decimal == "," and names is None:
        if (pair := _parse_header(header_lines[-2:], Dialect(",", "."), 2))[0]:
            return Layout(Dialect(",", "."), 2, start, *pair)
        raise SlowmodesError(
            f"{source}, line {first + 1}: {rows[first].strip()} is one number or two. Put the "
            "column names above it."
        )
    return Layout(dialect, width, start, names, header)


def _parse_header(
    header_lines: list[str], dialect: Dialect, width: int
) -> tuple[list[str] | None, str]:
    """Use the last line above the data, or the one before it if the last holds units."""
    rows = [_split_header_line(line, dialect, width) for line in header_lines]
    if not rows or rows[-1] is None:
        return None, ""
    if len(rows) == 2 and rows[0] and all(map(_UNIT.fullmatch, rows[-1])):
        units = (unit.strip("()[]-") for unit in rows[-1])
        return [
            f"{n} ({u})" if u else n for n, u in zip(rows[0], units, strict=True)
        ], header_lines[0]
    return rows[-1], header_lines[-1]


def _split_header_line(line: str, dialect: Dialect, width: int) -> list[str] | None:
    text = re.sub(r"^\s*#+!?\s*(FIELDS\b)?", "", line)
    spaced = [name.strip('"') for name in re.findall(r'"[^"]*"|\S+(?: [(\[][^)\]]*[)\]])?', text)]
    if width == 1 and re.search(r"\w,\s*\w", text):
        return None
    for cells in (dialect.split_fields(text) if dialect.separator != " " else spaced, spaced):
        if len(cells) == width - 1 and dialect.separator != " ":
            cells = [*cells, ""]  # rows that end with a separator
        named = sum(map(bool, cells)) > 1 or all(map(_UNIT.fullmatch, cells))  # else a title
        if len(cells) == width and (width < 3 or named):
            return cells
    return None
