"""The columns of a table that a biasing program writes beside the variables."""

import re

from slowmodes.io.tables import Table

_METHOD = (
    r"metad\w*|pb|mtd|opes\w*|ves|abf|[ul]?walls?|restraint|umbrella|us|ext(ernal)?|tot(al)?|v"
)
_BIAS = re.compile(
    r".+\.(r|\w+_)?bias"  # a PLUMED component
    rf"|(({_METHOD})\d*[_\s-]?)?r?bias([_\s]?(energy|potential|pot))?(\s*[(\[].*)?"
    r"|.*[_\s]bias\s*[(\[](k(j|cal)|kb?t).*"
    r"|log[._\s]?(weights?|w)",
    re.IGNORECASE,
)
_PLUMED_EXTRA = re.compile(r".+\.(rct|work|force2|zed|neff|nker|acc|pace)")
_COLVARS_OUTPUT = re.compile(r"(fa|ft|fs|x0|vr|v|r|Ep|Ek)_(.+)")
_COLVARS_BIAS_TYPE = re.compile(r"(?i)harm|meta|abf|abmd|opes|wall|linear|restr|histo|alb|smd|umbr")
_COLVARS_NAME_WIDTH = 21  # longer labels are truncated


def find_bias_columns(table: Table) -> tuple[list[str], list[str]]:
    """Find the bias columns of `table`, and the auxiliary columns that its program writes."""
    names = list(table.columns)
    biases = [
        name
        for name in names
        if _BIAS.fullmatch(name)
        or (name.lower() in ("weight", "weights") and not (table.columns[name] < 0).any())
    ]
    actions = tuple(name.rpartition(".")[0] + "." for name in biases if "." in name)
    extras = [name for name in names if name.startswith(actions) or _PLUMED_EXTRA.fullmatch(name)]
    if re.search(r"(?m)^#\s*step\b", table.preamble):  # as Colvars begins its header
        outputs = [name for name in names if _is_colvars_output(name, names)]
        biases += [name for name in outputs if name.startswith("fa_")]
        biases += _find_colvars_energies(table, outputs)
        extras += outputs
    return biases, extras


def _is_colvars_output(name: str, names: list[str]) -> bool:
    """A prefix marks a derived column only if its variable is there too: r_gyr needs gyr."""
    match = _COLVARS_OUTPUT.fullmatch(name)
    if match and len(name) >= _COLVARS_NAME_WIDTH:
        return any(other.startswith(match[2]) for other in names)
    return bool(match and match[2] in names)


def _find_colvars_energies(table: Table, outputs: list[str]) -> list[str]:
    """A bias's E_ and W_ follow all variables, and have its type's name or a restraint's sign."""
    energies = []
    for name in reversed([name for name in table.columns if name not in outputs]):
        is_energy = name.startswith(("E_", "W_")) and (
            _COLVARS_BIAS_TYPE.search(name)
            or any(output.startswith(("x0_", "fa_")) for output in outputs)
            or name[0] == "E"
            and not (table.columns[name] < 0).any()
        )
        if not is_energy:
            break
        energies.append(name)
    return energies[::-1]
