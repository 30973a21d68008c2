"""The settings of a user's dataset: its files, its features and its output directory."""

import glob
import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from slowmodes.config.model_registry import MODELS
from slowmodes.config.protocol import Section
from slowmodes.config.units import GAS_CONSTANT, ColumnUnit, Picoseconds, parse_picoseconds
from slowmodes.errors import SlowmodesError

COORDINATE_FORMATS = {
    "XTC": (".xtc",),
    "TRR": (".trr",),
    "DCD": (".dcd",),
    "NetCDF": (".nc", ".ncdf", ".netcdf"),
    "HDF5": (".h5", ".hdf5"),
    "PDB": (".pdb", ".pdb.gz"),
    "mmCIF": (".cif", ".cif.gz", ".mmcif", ".mmcif.gz", ".pdbx", ".pdbx.gz"),
    "GRO": (".gro", ".gro.gz"),
    "XYZ": (".xyz", ".xyz.gz", ".extxyz"),
    "LAMMPS dump": (".lammpstrj", ".lammpstrj.gz"),
    "Amber ASCII": (".crd", ".crd.gz", "mdcrd", "mdcrd.gz", ".trj"),
    "Amber restart": (".inpcrd", ".restrt", ".rst7", ".ncrst"),
    "Tinker ARC": (".arc",),
    "Desmond": (".dtr/timekeys", ".stk"),
    "MOL2": (".mol2",),
    "HOOMD": (".gsd", ".hoomdxml"),
    "OpenMM state": (".xml",),
}
MAX_FILES = 100_000
_RESERVED_NAMES = re.compile(
    r"md|figures|logs|analysis|beltway|reference|studies|dpa|ala2_(eq18|eq19|torsions)"
    r"|claims\.csv|report\.html",
    re.IGNORECASE,
)


def _ensure_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _normalize_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _normalize_path(value: Any) -> Any:
    """Expand ~, and accept Windows separators."""
    if isinstance(value, str | os.PathLike):
        return os.path.expanduser(os.fspath(value).strip().replace("\\", "/"))
    return value


def _resolve_desmond_directory(path: str) -> str:
    """A Desmond trajectory is a directory. Its frame index, which grows with it, stands for it."""
    directory = path.removesuffix("/clickme.dtr").rstrip("/")
    return f"{directory}/timekeys" if directory.lower().endswith(".dtr") else path


def _strip_kelvin_suffix(value: Any) -> Any:
    return value.strip().rstrip("Kk ") if isinstance(value, str) else value


def _expand_single_unit(value: Any) -> Any:
    return {"*": value} if isinstance(value, str) else value or {}


def validate_label_prefix(prefix: str) -> str:
    """Return `prefix` if it can begin a PLUMED label, or is empty."""
    if not isinstance(prefix, str) or not re.fullmatch(r"([A-Za-z][A-Za-z0-9_]*)?", prefix):
        raise SlowmodesError(
            f"the label prefix {prefix!r} should be a letter followed by letters, digits or _, "
            "such as a_"
        )
    return prefix


_Path = Annotated[str, BeforeValidator(_normalize_path)]
AnyCase = BeforeValidator(_normalize_case)


class Lag(NamedTuple):
    """A lag time of `size` in `unit`, which is "frames" or "ps"."""

    size: float
    unit: Literal["frames", "ps"]


class SourceSettings(Section):
    """How files are featurized. A stored model keeps these settings.

    Parameters
    ----------
    trajectories
        Paths or glob patterns, of coordinate files or of tables.
    topology
        The topology file of coordinates.
    features
        Column names, numbers or patterns; or feature kinds, each alone or as {kind: value}.
    function_files
        The files that the `function` features read or import.
    angles
        The unit in which every column is an angle, "auto" to detect angles, or "none".
    """

    trajectories: Annotated[tuple[_Path, ...], BeforeValidator(_ensure_list), Field(min_length=1)]
    topology: _Path | None = None
    features: Annotated[tuple[Any, ...], BeforeValidator(_ensure_list)] = ()
    function_files: Annotated[tuple[_Path, ...], BeforeValidator(_ensure_list)] = ()
    angles: Annotated[Literal["auto", "degrees", "radians", "none"], AnyCase] = "auto"

    @field_validator("features")
    @classmethod
    def _split_feature_mappings(cls, features: tuple[Any, ...]) -> tuple[Any, ...]:
        items: list[Any] = []
        for item in features:
            items += [{k: v} for k, v in item.items()] if isinstance(item, dict) else [item]
        if not all(isinstance(item, str | int | dict) for item in items):
            raise ValueError(
                "it should list names, or kinds with a value as in {distances: name CA}"
            )
        return tuple(items)

    def find_files(self) -> list[str]:
        """List each pattern's matches in natural order, run2 before run10, without duplicates."""
        files_by_real_path: dict[str, str] = {}
        for pattern in self.trajectories:
            paths: Iterable[str] = (
                [pattern] if os.path.isfile(pattern) else glob.iglob(pattern, recursive=True)
            )
            paths = filter(os.path.isfile, map(_resolve_desmond_directory, paths))
            matches = sorted(paths, key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(20), p))
            if not matches:
                hint = f"{pattern.rstrip('/')}/*.xtc" if os.path.isdir(pattern) else "runs/*.xtc"
                raise SlowmodesError(
                    f"No file matches {pattern}, from {Path.cwd()}. Give a file or a pattern such "
                    f"as {hint}, relative to that directory."
                )
            for path in matches:
                files_by_real_path.setdefault(os.path.realpath(path), path)
        if len(files_by_real_path) > MAX_FILES:
            raise SlowmodesError(
                f"{len(files_by_real_path):,} files match, and the limit is {MAX_FILES:,}. "
                "Concatenate some of them."
            )
        return list(files_by_real_path.values())

    def get_function_references(self) -> list[str]:
        """List the values of the `function` features, each of the form file.py:name."""
        items = [parse_feature_kind(item) for item in self.features if isinstance(item, dict)]
        return [str(value) for kind, value in items if kind == "function"]

    def get_function_files(self) -> list[str]:
        """List the Python files that the `function` features name, and `function_files`."""
        paths = [parse_function_reference(name)[0] for name in self.get_function_references()]
        return [*filter(None, paths), *self.function_files]

    def compute_stamp(self, files: list[str]) -> str:
        """Hash the settings, and the size and mtime of `files`, the topology and the functions."""
        digest = hashlib.sha256(repr((self.features, self.angles)).encode())
        for path in [*files, *filter(None, [self.topology, *self.get_function_files()])]:
            try:
                status = os.stat(path)
            except OSError as error:
                raise SlowmodesError(f"{path}: {error.strerror}. Check the name.") from None
            digest.update(repr((path, status.st_size, status.st_mtime_ns)).encode())
        return digest.hexdigest()[:24]


class ReadingSettings(SourceSettings):
    """How files are featurized and split into segments.

    Parameters
    ----------
    frame_spacing
        Time between frames in ps, for files that do not state it.
    clock
        "ignore" disregards the files' time axis.
    """

    frame_spacing: Picoseconds | None = None
    clock: Annotated[Literal["auto", "ignore"], AnyCase] = "auto"


class BiasSettings(Section):
    """The sampling bias of a dataset.

    Parameters
    ----------
    column
        The columns whose sum is the bias. Empty if the data has no sampling bias.
    temperature
        In kelvin.
    unit
        The columns' energy unit; by default kJ/mol.
    files
        A table of the bias for each trajectory; by default the trajectories themselves.
    skip
        The fraction that is discarded at the start of each trajectory.
    """

    column: Annotated[tuple[str, ...], BeforeValidator(_ensure_list)]
    temperature: Annotated[float, BeforeValidator(_strip_kelvin_suffix), Field(gt=0)] | None = None
    unit: Annotated[Literal["kj/mol", "kcal/mol", "kt"] | None, AnyCase] = None
    files: Annotated[tuple[_Path, ...], BeforeValidator(_ensure_list)] = ()
    skip: float = Field(default=0.2, ge=0, lt=1)

    @model_validator(mode="after")
    def _check_energy_scale(self) -> Self:
        if self.unit is None and any(re.match(r"E_|.*weight", name) for name in self.column):
            raise ValueError(
                "unit is missing, and this column's is not PLUMED's; add kJ/mol, kcal/mol, or kT "
                "for the logarithm of a weight"
            )
        if self.column and self.temperature is None and self.unit != "kt":
            raise ValueError("temperature is missing; add it in kelvin, or set unit: kT")
        return self

    @property
    def kt(self) -> float:
        """The thermal energy, in the unit of the columns."""
        if self.unit == "kt" or self.temperature is None:
            return 1.0
        return GAS_CONSTANT * self.temperature / (4.184 if self.unit == "kcal/mol" else 1)


class DatasetSettings(ReadingSettings):
    """One entry of `datasets`.

    Parameters
    ----------
    system
        A topology of the whole simulated system, which numbers the atoms of exports.
    units
        The length or angle unit of table columns, by name or pattern, which exports convert from.
    label_prefix
        Prepended to every label of the PLUMED exports.
    lag
        Lag time, in frames or ps.
    models, modes
        The registered names of the models to train, and their number of modes.
    bias
        The sampling bias to reweight by.
    model
        A stored model to apply. Nothing is then trained.
    check_input
        With `model`: whether to refuse input in another unit, and a changed feature function.
    """

    system: _Path | None = None
    units: Annotated[dict[str, ColumnUnit], BeforeValidator(_expand_single_unit)] = {}
    label_prefix: Annotated[str, AfterValidator(validate_label_prefix)] = ""
    lag: Lag | None = None
    models: tuple[str, ...] = ("srv", "tae", "tica", "msm")
    modes: int | None = Field(default=None, ge=1, le=20)
    bias: BiasSettings | None = None
    model: _Path | None = None
    check_input: bool = True

    @field_validator("lag", mode="before")
    @classmethod
    def _parse_lag(cls, lag: Any) -> Any:
        if lag is None or isinstance(lag, tuple | list):
            return lag
        if frames := re.fullmatch(r"\s*0*([1-9]\d*)\s*frames?\s*", str(lag), re.IGNORECASE):
            return Lag(int(frames[1]), "frames")
        try:
            return Lag(parse_picoseconds(lag), "ps")
        except ValueError as error:
            raise ValueError(f'{error} or "5 frames"') from None

    @field_validator("models", mode="before")
    @classmethod
    def _add_reference_models(cls, models: Any) -> tuple[str, ...]:
        """Every report needs the MSM, and a model that resolves disconnected states."""
        names = re.findall(r"[^\s,;]+", " ".join(map(str, _ensure_list(models))).lower())
        for name in names:
            if name not in MODELS:
                raise ValueError(f"{name} is not among {', '.join(MODELS)}")
        return tuple(dict.fromkeys([*names, *["tica"] * ("srv" not in names), "msm"]))

    @field_validator("bias", mode="before")
    @classmethod
    def _parse_bias(cls, bias: Any) -> Any:
        if bias is None or isinstance(bias, dict):
            return bias
        if _normalize_case(bias) != "none":
            raise ValueError("it should be none, or as in {column: opes.bias, temperature: 300}")
        return {"column": ()}

    @property
    def bias_source(self) -> SourceSettings | None:
        """The tables of the bias, if the frames are to be reweighted."""
        if not self.bias or not self.bias.column:
            return None
        return SourceSettings(
            trajectories=self.bias.files or self.trajectories, features=self.bias.column
        )

    def find_other_files(self) -> list[str]:
        """List the input files that `compute_stamp` omits: the bias tables and `system`."""
        tables = self.bias_source.find_files() if self.bias_source else []
        if coordinates := next(filter(is_coordinate_file, tables), None):
            raise SlowmodesError(
                f"{coordinates} holds no bias. Under bias, add files: and a table, such as COLVAR, "
                "for each trajectory."
            )
        return [*tables, *filter(None, [self.system])]

    @model_validator(mode="after")
    def _check_lag_or_model(self) -> Self:
        if self.model is None and self.lag is None:
            raise ValueError('lag is missing; add one such as "500 ps" or "5 frames"')
        extra = self.model_fields_set - {"trajectories", "topology", "model", "check_input"}
        if self.model is not None and extra:
            raise ValueError(
                f"a stored model has its own settings; leave out {', '.join(sorted(extra))}"
            )
        return self


def parse_feature_kind(item: Any) -> tuple[str, Any]:
    """Split an `item` of `features` into its normalized kind and its value, or None."""
    kind, value = next(iter(item.items())) if isinstance(item, dict) else (item, None)
    return "_".join(str(kind).lower().replace("-", "").split()), value


def parse_function_reference(reference: Any) -> tuple[str, str]:
    """Split a `reference` of the form file.py:name into the path and the name."""
    path, _, name = str(reference).rpartition(":")
    return _normalize_path(path), name


def find_coordinate_format(path: str) -> str | None:
    """Find the key of `COORDINATE_FORMATS` that the suffix of `path` names, if any."""
    formats = COORDINATE_FORMATS.items()
    return next((name for name, suffixes in formats if path.lower().endswith(suffixes)), None)


def is_coordinate_file(path: str, topology: str | None = None) -> bool:
    """Whether `path` is read as coordinates: by its suffix, or since it has a `topology`."""
    return bool(topology or find_coordinate_format(path))


def check_inputs_outside(directory: Path, files: list[str]) -> None:
    """Raise if any of `files` lies in the output `directory`, which Snakemake may delete."""
    for path in files:
        if Path(path).resolve().is_relative_to(directory.resolve()):
            raise SlowmodesError(
                f"{path} lies in {directory}, where this dataset's results are written. Move it, "
                "or give the dataset another name."
            )


def assign_directories(names: list[str]) -> dict[str, str]:
    """Map a directory of `results/` to each of the dataset `names`. A safe name is its own."""
    result: dict[str, str] = {}
    for name in names:
        if _RESERVED_NAMES.fullmatch(name):
            raise ValueError(
                f"the workflow keeps its own results under {name}; choose another name"
            )
        directory = name
        if not re.fullmatch(r"\w([\w .+-]{0,48}\w)?", name):
            slug = re.sub(r"\W+", "_", name).strip("_")[:40] or "dataset"
            directory = f"{slug}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
        if directory.casefold() in map(str.casefold, result):
            raise ValueError(f"{name} differs from another name only in case; rename one")
        result[directory] = name
    return result
