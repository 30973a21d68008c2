"""The settings of `config.yaml`, checked before any job runs. That file holds the defaults."""

import difflib
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    PositiveFloat,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from slowmodes.config.dataset_settings import (
    AnyCase,
    BiasSettings,
    DatasetSettings,
    assign_directories,
)
from slowmodes.config.protocol import CELL_COPIES, MAX_COPIES, Protocol, Section
from slowmodes.config.units import Picoseconds, Seconds
from slowmodes.errors import SlowmodesError

MAX_FRAMES = 100_000_000
_COPIES_PER_UNIT_COST = 10  # a GPU simulates at least this many in the time of one
REFERENCE_MODES = 4  # of alanine dipeptide's MSM: enough to hold the ψ mode

_OptionalPath = Annotated[
    Path | None, BeforeValidator(lambda value: Path(str(value)).expanduser() if value else None)
]


def _normalize_dataset_names(datasets: Any) -> Any:
    """YAML reads a name such as 2024 as a number, and an empty section as null."""
    return (
        {str(k): v for k, v in datasets.items()} if isinstance(datasets, dict) else datasets or {}
    )


_SectionT = TypeVar("_SectionT", bound=Section)


class Protocols(Section):
    """The simulation protocols that `md` can name: `paper`, `fast` and `implicit`."""

    paper: Protocol
    fast: Protocol
    implicit: Protocol


class Settings(Section):
    """The whole config. Simulated times are held in ps, and wall-clock times in seconds.

    Parameters
    ----------
    seed, device, hidden, msm_states
        Model parameters, shared by all datasets.
    beltway_steps, beltway_lag
        Length of the beltway's trajectory and its lag time, in steps.
    alanine_lag, r0, delta_r
        Alanine dipeptide's lag time, and r₀ and Δr of its ring features.
    dpa_seeds, metadynamics_length
        Sizes of the `dpa` and `metadynamics` targets.
    md, archive_folder, mdshare_file
        The source of alanine dipeptide's trajectory, and a path that replaces its default.
    md_length, md_replicas, md_copies, md_seed
        A new simulation's length per replica, its replicas, its solutes per box, and its seed.
    md_checkpoint_interval, md_time_limit, md_job_length
        Wall-clock time between checkpoints and per job, and simulated time per job.
    md_ns_per_day, md_replicas_per_gpu, md_threads
        The speed that scheduling assumes, and each job's resources.
    protocols, datasets
        The simulation protocols, and the user's datasets by name.
    """

    seed: int = Field(ge=0)
    device: Annotated[Literal["auto", "gpu", "cpu"], AnyCase]
    hidden: tuple[Annotated[int, Field(ge=1, le=2048)], ...] = Field(min_length=1)
    beltway_steps: int = Field(ge=1, le=MAX_FRAMES)
    beltway_lag: int = Field(ge=1)
    alanine_lag: Picoseconds
    r0: PositiveFloat
    delta_r: PositiveFloat
    msm_states: int = Field(ge=10, le=2000)
    dpa_seeds: int = Field(ge=2, le=1000)
    metadynamics_length: Picoseconds
    md: Annotated[
        Literal["archive", "implicit_archive", "paper", "fast", "implicit", "mdshare"], AnyCase
    ]
    md_length: Picoseconds
    md_replicas: int = Field(ge=1, le=1000)
    md_copies: int = Field(ge=1, le=MAX_COPIES)
    md_seed: int = Field(ge=0)
    archive_folder: _OptionalPath
    mdshare_file: _OptionalPath
    md_checkpoint_interval: Seconds
    md_time_limit: Seconds | None
    md_job_length: Picoseconds
    md_ns_per_day: PositiveFloat
    md_replicas_per_gpu: int = Field(ge=1, le=32)
    md_threads: int = Field(ge=1)
    protocols: Protocols
    datasets: Annotated[dict[str, DatasetSettings], BeforeValidator(_normalize_dataset_names)]

    @field_validator("datasets")
    @classmethod
    def _check_directory_names(
        cls, datasets: dict[str, DatasetSettings]
    ) -> dict[str, DatasetSettings]:
        assign_directories(list(datasets))
        return datasets

    @field_validator("md_copies")
    @classmethod
    def _check_whole_cells(cls, copies: int) -> int:
        if copies > 1 and copies % CELL_COPIES:
            lower = copies - copies % CELL_COPIES
            raise ValueError(
                f"it should be 1 or a multiple of {CELL_COPIES}, the copies in one lattice cell, "
                f"such as {max(lower, 1)} or {lower + CELL_COPIES}"
            )
        return copies

    @property
    def frames_per_copy(self) -> int:
        """Each copy's share of `md_length`, rounded up to whole frames."""
        assert self.protocol is not None
        return math.ceil(self.protocol.count_frames(self.md_length, "md_length") / self.md_copies)

    @property
    def relative_frame_cost(self) -> int:
        """The scheduled wall-clock time of a frame of all copies, relative to one solute's."""
        return math.ceil(self.md_copies / _COPIES_PER_UNIT_COST)

    @property
    def protocol(self) -> Protocol | None:
        """The protocol that `md` simulates, or None if it reads a stored run."""
        return getattr(self.protocols, self.md, None)

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.beltway_steps < 10 * self.beltway_lag:
            raise ValueError("beltway_steps must be at least 10 times beltway_lag")
        if self.mdshare_file and self.md != "mdshare":
            raise ValueError(f"mdshare_file is set, but md is {self.md}; add md=mdshare")
        if self.archive_folder and self.md in ("mdshare", "implicit_archive"):
            raise ValueError(f"archive_folder is set, but md is {self.md}; remove one of them")
        for name in ("mdshare_file", "archive_folder"):
            if (path := getattr(self, name)) and not path.exists():
                raise ValueError(f"{name} is {path}, which does not exist; check the name")
            if placeholder := re.search(r"[{}]|<\w+>", str(path)):
                raise ValueError(
                    f"{name} is {path}, and Snakemake reads {placeholder[0]} as a placeholder; "
                    "rename it"
                )
        rewritten = Path("results/md", self.md, "archive").resolve()
        if self.archive_folder and self.archive_folder.resolve().is_relative_to(rewritten):
            raise ValueError(
                f"archive_folder is {self.archive_folder}, which `snakemake archive` replaces; "
                "move it out of results/md and name it there"
            )
        if self.protocol is None:
            for name, default in (("md_replicas", 1), ("md_copies", 1), ("md_time_limit", None)):
                if getattr(self, name) != default:
                    raise ValueError(
                        f"{name} adjusts a new simulation, but md={self.md} reads a stored one; "
                        "add md=paper, md=fast or md=implicit"
                    )
            return self
        if self.md_copies > 1 and self.protocol.water is None:
            raise ValueError(
                f"md_copies shares one box of water, but md={self.md} has none; use md_replicas"
            )
        if self.md_time_limit and self.md_replicas > self.md_replicas_per_gpu:
            raise ValueError(
                "md_time_limit bounds a single job, which must run every replica; set "
                f"md_replicas_per_gpu={self.md_replicas}, or lower md_replicas"
            )
        frames = self.md_replicas * self.protocol.count_frames(self.md_length, "md_length")
        if frames > MAX_FRAMES:
            raise ValueError(
                f"md_length and md_replicas ask for {frames:,} frames, and the limit is "
                f"{MAX_FRAMES:,}; lower one of them"
            )
        self.protocol.count_frames(self.md_job_length, "md_job_length")
        if self.md_replicas * self.md_length / self.md_job_length > 20_000:
            raise ValueError("the run would take over 20,000 jobs; raise md_job_length")
        return self


def validate_settings(config: Mapping[str, object], origin: str) -> Settings:
    """Validate `config`, or raise one error that names its `origin` and every invalid setting."""
    try:
        return Settings.model_validate(config)
    except ValidationError as error:
        raise SlowmodesError(f"Check the settings in {origin}: {_format_errors(error)}") from None


def validate_arguments(section: type[_SectionT], **arguments: Any) -> _SectionT:
    """Validate a function's `arguments` as a `section`, or raise one error that names them."""
    try:
        return section.model_validate(arguments)
    except ValidationError as error:
        raise SlowmodesError(_format_errors(error)) from None


def _format_errors(error: ValidationError) -> str:
    return "\n  ".join(dict.fromkeys(map(_format_error, filter(_is_root_cause, error.errors()))))


def _is_root_cause(details: ErrorDetails) -> bool:
    """pydantic also reports a list whose items were all invalid as too short."""
    return details["type"] != "too_short" or not details["input"]


def _format_error(details: ErrorDetails) -> str:
    name = ".".join(map(str, details["loc"]))
    if details["type"] in ("extra_forbidden", "invalid_key"):
        *parents, key = details["loc"]
        known = _get_valid_keys(parents)
        close = difflib.get_close_matches(str(key).lower(), known, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"The choices are {', '.join(known)}."
        return f"{name} is not a setting. {hint}"
    if details["type"] == "missing":
        return f"{name} is missing. Add it."
    reason = details["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not name or isinstance(details["input"], dict):
        return f"{name}: {reason}.".removeprefix(": ")
    return f"{name} is {details['input']!r}, but {reason}."


def _get_valid_keys(parents: list[int | str]) -> list[str]:
    if parents[:1] == ["datasets"]:
        return list((BiasSettings if parents[2:] == ["bias"] else DatasetSettings).model_fields)
    model: type[BaseModel] = Settings
    for parent in parents:
        annotation = model.model_fields[str(parent)].annotation
        model = (get_args(annotation) or (annotation,))[0]  # type: ignore[assignment]
    return list(model.model_fields)
