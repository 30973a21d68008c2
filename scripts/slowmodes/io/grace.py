"""The conventions of Grace files, such as GROMACS's XVG: labels and stacked data sets."""

import re

import numpy as np
import pandas as pd

from slowmodes.errors import SlowmodesError
from slowmodes.io.tables import Table, make_column_names, make_unique


def parse_grace_names(header: str, width: int) -> list[str]:
    """Name `width` columns by the axis labels and legends in `header`; empty if it has none."""
    x_labels, y_labels = (re.findall(rf'(?m)^@\s*{a}axis\s+label\s+"(.*)"', header) for a in "xy")
    legends = re.findall(r'(?m)^@\s*(?:s(\d+)\s+legend|legend\s+string\s+(\d+))\s+"(.*)"', header)
    if not (x_labels or y_labels or legends):
        return []
    labels = dict(enumerate(y_labels if len(y_labels) == width - 1 else y_labels[-1:], start=1))
    labels[0] = x_labels[-1] if x_labels else ""
    if len(legends) == width - 1:  # each graph numbers its sets from 0
        labels |= {index: legend for index, (*_, legend) in enumerate(legends, start=1)}
    else:
        labels |= {int(new or old) + 1: legend for new, old, legend in legends}
    return [labels.get(i) or name for i, name in enumerate(make_column_names(width))]


def join_data_sets(
    blocks: list[pd.DataFrame], separators: list[str], table: Table, is_grace: bool
) -> pd.DataFrame:
    """Join a file's blocks of rows: side by side if they are data sets, and else in sequence.

    Parameters
    ----------
    blocks, separators
        The blocks, and the lines without data before each.
    table
        Receives a note, and the directives between the sets.
    is_grace
        Whether the file has Grace's suffix or directives.
    """
    # A repeated title or legend begins another file that was appended, unless it is a new graph's.
    labels = re.findall(
        r"(?m)^(?:@\s*(?:title|xaxis\s+label|s0\s+legend).*|#.*file was created)", table.preamble
    )
    is_appended = any(
        label in s and not (re.search(r"@\s*with g[1-9]", s))
        for s in separators
        for label in labels
    )
    starts = [i for i, s in enumerate(separators) if i and re.search(r"\n\s*&", s)]
    has_ampersand = bool(starts)
    starts = starts or [i for i, s in enumerate(separators) if i and not s.strip()]
    if not starts or is_appended:
        return pd.concat(blocks, ignore_index=True)
    sets = [
        pd.concat(blocks[start:stop], ignore_index=True)
        for start, stop in zip([0, *starts], [*starts, None], strict=True)
    ]
    times = sets[0].iloc[:, 0]
    shares_times = sets[0].shape[1] > 1 and all(times.equals(s.iloc[:, 0]) for s in sets)
    if not has_ampersand and not shares_times:
        return pd.concat(blocks, ignore_index=True)
    if not shares_times or not (has_ampersand or is_grace):
        raise SlowmodesError(
            f"{table.source} is ambiguous: it holds several data sets, one after another, which "
            "could be features or trajectories. Write features as columns of one table, and "
            "trajectories as separate files or with a replica column."
        )
    frame = pd.concat([times, *(s.iloc[:, 1:] for s in sets)], axis=1)
    table.preamble += "".join(separators)
    names = parse_grace_names(table.preamble, frame.shape[1])
    names = names or [str(times.name), *make_column_names(frame.shape[1])[1:]]
    frame.columns = make_unique(names)
    table.restarts = []
    table.notes.append(f"The {len(sets):,} data sets share their times, and are read as columns.")
    return frame


def pivot_by_residue(frame: pd.DataFrame, source: str) -> pd.DataFrame:
    """Reshape `frame`, from `gmx rama`'s file `source` with a row per residue and frame."""
    labels = frame.iloc[:, 2].to_numpy()
    repeat_indices = np.flatnonzero(labels[1:] == labels[0]) + 1
    cycles = (n for n in repeat_indices[:100] if (labels[n:] == labels[:-n]).all())
    if (count := next(cycles, None)) is None:
        raise SlowmodesError(
            f"{source} does not list the same residues in every frame. Write it again."
        )
    values = frame.iloc[: len(frame) // count * count, :2].to_numpy().reshape(-1, 2 * count)
    residues = make_unique(list(labels[:count]))
    return pd.DataFrame(
        values, columns=[f"{a} {n} (deg)" for n in residues for a in ("phi", "psi")]
    )
