"""The result of a study, and its CSV and JSON files."""

from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from slowmodes.experiments.claims import Claim
from slowmodes.io.files import PathLike, read_json, write_json, write_text


@dataclass(frozen=True)
class StudyResult:
    """The measurements and claims of one study.

    Attributes
    ----------
    table
        One row per measured case.
    claims
        The claims judged from `table`.
    source
        Description of the data.
    plot_arrays
        What the study's figure shows in addition to `table`, by name.
    """

    table: pd.DataFrame
    claims: list[Claim]
    source: str
    plot_arrays: dict[str, np.ndarray] = field(default_factory=dict)

    def write(self, table: PathLike, result: PathLike) -> None:
        """Write the table to the CSV file `table`, and every field to the JSON file `result`."""
        write_text(table, self.table.to_csv(index=False, lineterminator="\n"))
        content = {
            "rows": self.table.to_dict("records"),
            "claims": list(map(asdict, self.claims)),
            "source": self.source,
            "plot_arrays": {name: array.tolist() for name, array in self.plot_arrays.items()},
        }
        write_json(result, content)

    @classmethod
    def read(cls, result: PathLike) -> Self:
        """Read the JSON file `result` that `write` wrote."""
        content = read_json(result)
        arrays = {name: np.array(values) for name, values in content["plot_arrays"].items()}
        claims = [Claim(**claim) for claim in content["claims"]]
        return cls(pd.DataFrame(content["rows"]), claims, content["source"], arrays)
