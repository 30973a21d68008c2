"""PLUMED input that computes the modes with actions that every build has."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from slowmodes.export.collective_variable import CollectiveVariable, Input
from slowmodes.features.units import ANGLE_SCALES, LENGTH_SCALES

_INPUT_UNITS = dict.fromkeys(LENGTH_SCALES, "nm") | dict.fromkeys(ANGLE_SCALES, "radians")


def format_plumed_input(
    variable: CollectiveVariable, remarks: Iterable[str] = (), prefix: str = ""
) -> str:
    """Format the PLUMED input that computes `variable`, with `remarks` as header comments.

    The modes' labels are mode1, mode2 and so on. All others begin with sm_. `prefix` is
    prepended to both kinds.
    """
    lines, coordinates = _define_coordinates(variable, prefix)
    values = []
    for i, feature in enumerate(variable.inputs, start=1):
        if feature == Input(feature.scaled, 0.0, 1.0):
            values.append(coordinates[feature.scaled])
        else:
            values.append(f"{prefix}sm_in{i}")
            lines.append(f"{values[-1]}: {_format_input_action(feature, coordinates)}")
    *hidden, last = variable.formula.layers
    for depth, layer in enumerate(hidden, start=1):
        neurons = [f"sm_h{depth}_{i + 1}" for i in range(len(layer))]
        for neuron, row in zip(neurons, layer, strict=True):
            lines += _format_neuron(neuron, row, values, "tanh", prefix)
        values = [prefix + neuron for neuron in neurons]
    for i, row in enumerate(last, start=1):
        lines += _format_neuron(f"mode{i}", row, values, "", prefix)
    return _prepend_header(lines, variable, remarks, prefix)


def format_torch_input(variable: CollectiveVariable, file: str, prefix: str = "") -> str:
    """Format the input that computes `variable` by the TorchScript `file`, which needs libtorch.

    `prefix` is prepended to the labels and to the file's name.
    """
    lines, coordinates = _define_coordinates(variable, prefix)
    lines.append(f"{prefix}sm_model: PYTORCH_MODEL FILE={prefix}{file} ARG={','.join(coordinates)}")
    lines += [
        f"{prefix}mode{i + 1}: COMBINE ARG={prefix}sm_model.node-{i} PERIODIC=NO"
        for i in range(variable.modes)
    ]
    remark = f"Copy {file} to {prefix}{file} in PLUMED's working directory."
    return _prepend_header(lines, variable, [remark], prefix)


def _prepend_header(
    lines: list[str], variable: CollectiveVariable, remarks: Iterable[str], prefix: str
) -> str:
    modes = ",".join(f"{prefix}mode{i + 1}" for i in range(variable.modes))
    header = [
        "Written by slowmodes. INCLUDE this file, and then use its modes as any other variable:",
        f"  PRINT ARG={modes} STRIDE=500 FILE=COLVAR",
        *remarks,
    ]
    return "\n".join([*(f"# {line}" for line in header), *lines, ""])


def _define_coordinates(variable: CollectiveVariable, prefix: str) -> tuple[list[str], list[str]]:
    """Return the lines that define the coordinates, and their labels."""
    if variable.atoms is None:
        labels = [_sanitize_label(name, prefix) for name in variable.names]
        if len(set(labels)) < len(labels):
            labels = [f"x{i}_{label}" for i, label in enumerate(labels, start=1)]
        lines = ["# Before that, define these:"]
        for label, name in zip(labels, variable.names, strict=True):
            unit = _INPUT_UNITS.get(variable.units.get(name, ""), "the table's own unit")
            lines.append(f"#   {label}, in {unit}")
        return lines, labels

    atoms, labels = variable.atoms, [f"{prefix}sm_q{i + 1}" for i in range(len(variable.names))]
    entities = [f"ENTITY{i}={_format_atoms(row)}" for i, row in enumerate(atoms.molecules)]
    lines = ["# It needs PLUMED's default unit of length, the nm."]
    lines += [f"WHOLEMOLECULES {' '.join(entities)}"]
    for label, name, row, apart in zip(
        labels, variable.names, atoms.measured, atoms.find_intermolecular(), strict=True
    ):
        action = "TORSION" if len(row) == 4 else "DISTANCE"
        images = "" if apart and atoms.periodic else " NOPBC"
        comment = _sanitize_label(name)
        lines.append(f"{label}: {action} ATOMS={_format_atoms(row)}{images}  # {comment}")
    return lines, labels


def _sanitize_label(name: str, prefix: str = "") -> str:
    """Reduce a column name to a token that PLUMED can only parse as a label."""
    name = re.sub("[α-ω]", lambda letter: unicodedata.name(letter[0]).split()[-1].lower(), name)
    word = re.sub(r"[^A-Za-z0-9_.-]+|\.{2,}", "_", name).strip("_.-")
    is_reserved = re.fullmatch(rf"({prefix})?(mode\d+|sm_.*)|[\d.-]*", word)
    return f"x_{word}" if is_reserved else word


def _format_atoms(atoms: Iterable[int]) -> str:
    return ",".join(str(atom + 1) for atom in atoms)


def _format_input_action(feature: Input, coordinates: list[str]) -> str:
    angular_factor = f"{'sin' if feature.phase else 'cos'}({feature.frequency!r}*x)"
    if not feature.slope:
        return f"CUSTOM ARG={coordinates[feature.turned]} FUNC={angular_factor} PERIODIC=NO"
    wrap = f"+{math.tau!r}*step({feature.cut!r}-y)" if math.isfinite(feature.cut) else ""
    amplitude = f"({feature.offset!r}+{feature.slope!r}*(y{wrap}))"
    if not feature.frequency:
        return f"CUSTOM ARG={coordinates[feature.scaled]} VAR=y FUNC={amplitude} PERIODIC=NO"
    arguments = f"{coordinates[feature.turned]},{coordinates[feature.scaled]}"
    return f"CUSTOM ARG={arguments} FUNC={amplitude}*{angular_factor} PERIODIC=NO"


def _format_neuron(
    label: str, row: np.ndarray, values: list[str], function: str, prefix: str
) -> list[str]:
    """COMBINE sums far faster than a CUSTOM of many arguments."""
    used = np.flatnonzero(row[:-1]) if row[:-1].any() else [0]
    arguments, weights = ([str(part[i]) for i in used] for part in (values, row))
    total = f"{prefix}sm_sum_{label.removeprefix('sm_')}"
    return [
        f"{total}: COMBINE ARG={','.join(arguments)} COEFFICIENTS={','.join(weights)} PERIODIC=NO",
        f"{prefix}{label}: CUSTOM ARG={total} FUNC={function}(x{row[-1]:+.17g}) PERIODIC=NO",
    ]
