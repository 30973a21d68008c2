"""Tables as text: PLUMED, GROMACS, Colvars, cpptraj and CSV."""

import io
import re
import unicodedata
from contextlib import suppress

import pandas as pd
from charset_normalizer import from_bytes

from slowmodes.errors import EmptyFileError, SlowmodesError
from slowmodes.io.dialect import Layout, detect_layout
from slowmodes.io.grace import join_data_sets, parse_grace_names, pivot_by_residue
from slowmodes.io.tables import REPLICA_NAME, Table, make_column_names, make_unique, read_bytes

MAX_BYTES = 2**30

_FIELDS = "#! FIELDS"
_SUMMARY_LABEL = re.compile(r"(?i)((grand |sub)?total|sum|mean|average|avg|median|std):?")


def read_text_table(path: str) -> Table:
    """Read the table in the text file `path`, detecting its encoding, dialect and header."""
    text = _decode_text(read_bytes(path, MAX_BYTES), path)
    text = re.sub(r"\r\n?", "\n", unicodedata.normalize("NFKC", text))
    if not text.isascii():
        text = re.sub(r"[−–‐‒](?=[\d.])", "-", text)
    text = re.sub(r"#(N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?|NULL!)", "nan", text)  # not comments
    return _parse_table(text.lstrip("\ufeff"), path)


def _decode_text(content: bytes, path: str) -> str:
    if b"\0" not in content[:4096]:
        with suppress(UnicodeDecodeError):  # the detector takes some UTF-8 symbols for cp1252
            return content.decode()
    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None or "\0" in (text := str(match))[:4096].rstrip("\0"):
        raise SlowmodesError(
            f"{path} is in an unsupported format. Convert it to a text table, NPY or NPZ; a table "
            "may be compressed as .gz, .bz2 or .xz. Coordinates need a topology."
        )
    return text


def _parse_table(text: str, source: str) -> Table:
    if text.count(_FIELDS) > 1:  # a restart's header can follow a truncated line
        text = re.sub(rf"(?m)^[^#\n]+(?={_FIELDS})", "", text)
    layout = detect_layout(text, source)
    preamble, body = text[: layout.start], text[layout.start :]
    names = (
        _parse_plumed_names(preamble) or parse_grace_names(preamble, layout.width) or layout.names
    )
    if re.match(r"#\s*step\b", preamble) and names is None:
        raise SlowmodesError(f"{source} has more columns than names. Write only scalar colvars.")
    names = names or make_column_names(layout.width)

    markers = [r"[ \t]*[#@&].*", *[re.escape(layout.header)] * bool(layout.header)]
    is_grace = bool(re.search(r"(?i)\.(xvg|agr)(\.\w+)?$", source) or re.search("(?m)^@", preamble))
    may_stack_sets = is_grace or layout.width == 2 and not layout.names
    if may_stack_sets and _FIELDS not in preamble and 0 < body.count("\n\n") < body.count("\n") / 3:
        markers.append(r"[ \t]*")  # GROMACS separates sets by an empty line under -xvg none
    marker_line = rf"\n(?:{'|'.join(markers)})(?=\n|\Z)"
    parts = re.split(f"({marker_line}(?:{marker_line})*)", body)  # a literal start is searched fast
    table, blocks, separators, row_count = Table(source, pd.DataFrame(), preamble), [], [], 0
    for marker, block in zip(["", *parts[1::2]], parts[::2], strict=True):
        if _FIELDS in marker or layout.header and layout.header in marker:
            names = _parse_plumed_names(marker) or names
            table.restarts.append(row_count)
        block = _drop_incomplete_rows(block, layout, len(names), table, at_end=block is parts[-1])
        if block.strip():
            blocks.append(_parse_block(block, layout, names, text, source))
            separators.append(marker)
            row_count += len(blocks[-1])
    if not blocks:
        raise EmptyFileError(source)
    table.columns = join_data_sets(blocks, separators, table, is_grace)
    if "Ramachandran" in preamble and table.columns.shape[1] == 3:
        table.columns = pivot_by_residue(table.columns, source)
    _convert_to_numeric(table, layout, text)
    return table


def _parse_plumed_names(text: str) -> list[str]:
    found = re.findall(rf"{_FIELDS}(.*)", text)
    return found[-1].split() if found else []


def _drop_incomplete_rows(
    block: str, layout: Layout, width: int, table: Table, at_end: bool
) -> str:
    """Drop empty rows, and a last row with fewer fields or decimals than the others."""
    if layout.dialect.separator != " ":
        block = re.sub(r'\n[ \t,;|"]+(?=\n|\Z)', "", block)
    *before, last = map(
        layout.dialect.split_fields, block[-(1 << 18) :].rstrip("\n").split("\n")[-200:]
    )
    decimals = {len(row[-1].partition(layout.dialect.decimal)[2]) for row in before[1:] if row}
    is_truncated = (
        at_end
        and not block.endswith("\n")
        and len(decimals) == 1
        and last
        and len(last[-1].partition(layout.dialect.decimal)[2]) < min(decimals)
    )
    if last and (len(last) < min(width, layout.width) or is_truncated):
        table.notes.append("A truncated line is left out.")
        return block.rstrip("\n").rpartition("\n")[0]
    return block


def _parse_block(
    block: str, layout: Layout, names: list[str], text: str, source: str
) -> pd.DataFrame:
    separator = layout.dialect.separator
    try:
        frame = pd.read_csv(
            io.BytesIO(block.encode()),
            sep=r"\s+" if separator == " " else separator,
            decimal=layout.dialect.decimal,
            header=None,
            names=range(len(names) + 1),
            comment="#",
            skipinitialspace=True,
            low_memory=False,
        )
        is_valid = frame.pop(len(names)).isna().all() and isinstance(frame.index, pd.RangeIndex)
    except pd.errors.ParserError:
        is_valid = False
    if not is_valid:
        long_lines = (
            s
            for s in block.split("\n")
            if len(layout.dialect.split_fields(s.partition("#")[0])) > len(names)
        )
        line_number = _find_line_number(text, next(long_lines, block[:80]))
        raise SlowmodesError(
            f"{source}, line {line_number} does not have the {len(names)} fields of the header or "
            "of the other lines. Correct or remove it."
        )
    column_names = [
        name or default for name, default in zip(names, make_column_names(len(names)), strict=True)
    ]
    frame.columns = make_unique(column_names)
    unused = [
        c
        for c, name in zip(frame, names, strict=True)
        if c.startswith("column") and frame[c].isna().all()
    ]
    return frame.drop(columns=unused)


def _find_line_number(text: str, substring: str) -> int:
    return text.count("\n", 0, max(text.find(substring), 0)) + 1


def _convert_to_numeric(table: Table, layout: Layout, text: str) -> None:
    """Drop text columns but replica labels. A non-numeric cell in a numeric column is an error."""
    frame = table.columns
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        if REPLICA_NAME.fullmatch(name):
            frame[name] = frame[name].astype("string").str.strip().replace("", None)
            table.encode_labels(name)
            if summary := next(filter(_SUMMARY_LABEL.fullmatch, table.labels[name]), None):
                raise SlowmodesError(
                    f"{table.source}, line {_find_line_number(text, summary)}: {summary!r} in the "
                    f"column {name} marks a summary, not a replica. Remove the line."
                )
            continue
        cells = frame[name].astype("string").str.strip().replace("", None)
        numbers = pd.to_numeric(cells.str.replace(layout.dialect.decimal, "."), errors="coerce")
        non_numeric = cells[numbers.isna() & ~cells.str.fullmatch(r"(?i)[-+]?nan").fillna(True)]
        if (
            len(non_numeric) > numbers.count()
            and not non_numeric.str.fullmatch(r"[\W\de]*\d[\W\de]*").any()
        ):
            table.notes.append(f"The column {name} holds text and is left out.")
            del frame[name]
        elif len(non_numeric):
            cell = non_numeric.iloc[0]
            raise SlowmodesError(
                f"{table.source}, line {_find_line_number(text, cell)}: {cell!r} in the "
                f"column {name} is not a plain number. Correct it, or remove the line."
            )
        else:
            frame[name] = numbers.astype(float)
