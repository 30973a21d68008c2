import math
import re
import sys
from typing import NamedTuple

ROOT = Path(workflow.basedir)
REFERENCE = ROOT / "results/reference"
sys.path.insert(0, str(ROOT / "scripts"))

from slowmodes.config.dataset_settings import (
    assign_directories,
    check_inputs_outside,
    is_coordinate_file,
)
from slowmodes.config.model_registry import MODELS, locate_model, read_capabilities
from slowmodes.config.settings import REFERENCE_MODES, validate_settings
from slowmodes.config.units import count_whole_steps
from slowmodes.export.compatibility import describe_incompatibility
from slowmodes.io import archive as archives, mdshare
from slowmodes.simulation.plan import JobPlan, get_run_directory, parse_replica_group
from slowmodes.workflow.digests import compute_code_digest
from slowmodes.workflow.inputs import select_declared_inputs
from slowmodes.workflow.jobs import has_gpu_driver
from slowmodes.workflow.storage import check_writable, describe_storage_error

MODEL_MODULES = [locate_model(name)[0] for name in MODELS]
IMPLICIT_ARCHIVE = REFERENCE / "implicit_trajectory"
DEFAULT_ARCHIVE = next(
    filter(Path.is_dir, [REFERENCE / "trajectory"]), IMPLICIT_ARCHIVE
)


def describe_settings_origin():
    origins = [str(path) for path in workflow.overwrite_configfiles or []]
    origins += ["--config"] * bool(workflow.config_settings.config)
    return " or ".join(origins or ["config.yaml"])


def get_frame_spacing():
    if SETTINGS.md in ARCHIVES:
        return archives.read_index(ARCHIVES[SETTINGS.md])["frame_spacing_ps"]
    return PROTOCOL.frame_spacing if PROTOCOL else mdshare.FRAME_SPACING


def plan_run():
    job_frames = PROTOCOL.count_frames(SETTINGS.md_job_length, "md_job_length")
    return JobPlan(
        get_run_directory(MD, PROTOCOL, SETTINGS.md_seed, SETTINGS.md_copies),
        SETTINGS.md_replicas,
        SETTINGS.frames_per_copy,
        math.ceil(job_frames / SETTINGS.relative_frame_cost),
        SETTINGS.md_replicas_per_gpu,
    )


def list_user_files(name):
    """Every file that the dataset reads, with the trajectories last."""
    settings = DATASETS[name]
    topology = filter(None, [settings.topology])
    return [
        *topology,
        *settings.get_function_files(),
        *settings.find_other_files(),
        *FILES[name],
    ]


try:
    check_writable(Path.cwd())
    SETTINGS = validate_settings(config, describe_settings_origin())
    PROTOCOL = SETTINGS.protocol
    MD = f"results/md/{SETTINGS.md}"
    ARCHIVE = SETTINGS.archive_folder or DEFAULT_ARCHIVE
    ARCHIVES = {"archive": ARCHIVE, "implicit_archive": IMPLICIT_ARCHIVE}
    PLAN = plan_run() if PROTOCOL else None
    if PLAN and SETTINGS.archive_folder:
        archives.check_addition(
            ARCHIVE,
            PROTOCOL.model_dump(mode="json"),
            SETTINGS.md_seed,
            SETTINGS.md_copies,
        )
    ALANINE_LAG = count_whole_steps(
        SETTINGS.alanine_lag, get_frame_spacing(), "alanine_lag", "the frame spacing"
    )
    NAMES = assign_directories(list(SETTINGS.datasets))
    DATASETS = {key: SETTINGS.datasets[name] for key, name in NAMES.items()}
    FILES = {name: settings.find_files() for name, settings in DATASETS.items()}
    for name, files in FILES.items():
        check_inputs_outside(Path("results", name), files)
    STAMPS = {
        name: settings.compute_stamp(FILES[name] + settings.find_other_files())
        for name, settings in DATASETS.items()
    }
    USER_INPUTS = {
        name: select_declared_inputs(list_user_files(name)) for name in DATASETS
    }
except ValueError as error:
    raise WorkflowError(str(error)) from None


def get_torsion_files(md):
    return {
        "angles": f"results/md/{md}/torsions.npz",
        "source": f"results/md/{md}/source.json",
    }


TORSIONS = get_torsion_files(SETTINGS.md)
# By default the metadynamics example runs in implicit solvent, where a CPU takes minutes and not
# days, and so trains models of its own on the implicit archive.
IMPLICIT_RING = "studies/metadynamics"
if SETTINGS.md == "archive" and not SETTINGS.archive_folder:
    METADYNAMICS_MD, METADYNAMICS_RING = "implicit_archive", IMPLICIT_RING
else:
    METADYNAMICS_MD, METADYNAMICS_RING = SETTINGS.md, "ala2_eq18"
HEALTH = [f"{PLAN.run}/health.html"] if PLAN else []
TIMED = bool(PLAN and SETTINGS.md_time_limit and PLAN.get_last_jobs())
# Targets name this marker directly, or Snakemake would keep the outputs of an earlier invocation.
TIMED_JOB = [PLAN.get_timed_marker()] if TIMED else []
RINGS = {"ala2_eq18": 18, "ala2_eq19": 19}
NETWORKS = ["tae", "srv"]
TRAINED = [name for name, settings in DATASETS.items() if not settings.model]


def get_marker_run(marker):
    return str(Path(marker).parents[1])


def list_archive_files(directory):
    return sorted(directory.glob("*.npy")) + [directory / archives.INDEX]


def get_stored_run_files(wildcards):
    if wildcards.md in ARCHIVES:
        return list_archive_files(ARCHIVES[wildcards.md])
    return SETTINGS.mdshare_file or f"{MD}/{mdshare.NAME}"


def list_templates(*names):
    return [ROOT / f"workflow/report/{name}.html" for name in (*names, "page")]


def get_dataset_files(dataset):
    return {key: path.format(dataset=dataset) for key, path in DATASET_FILES.items()}


class StudySpec(NamedTuple):
    """All that distinguishes one study from another in the rules."""

    name: str  # a module in slowmodes.experiments; defines run_study
    datasets: list = []
    settings: list = []  # in addition to seed and hidden

    def get_module(self):
        return f"slowmodes.experiments.{self.name}"

    def get_settings(self):
        return SETTINGS.model_dump(include={"seed", "hidden", *self.settings})

    def get_inputs(self):
        """Each dataset's files, and the walk or torsions that it was computed from."""
        paths = {}
        for name in self.datasets:
            files = get_dataset_files(name)
            paths |= {f"{name}_{key}": path for key, path in files.items()}
            paths |= SPECS[name].inputs
        return paths

    def compute_digest(self):
        return compute_code_digest("study", [self.get_module(), *MODEL_MODULES])


def build_alternation(names):
    return "|".join(map(re.escape, names)) or "(?!)"


class DatasetSpec(NamedTuple):
    """All that distinguishes one dataset from another in the rules."""

    source: str  # the module whose build_dataset featurizes it
    inputs: dict  # upstream results, by name
    settings: dict  # passed to the source
    models: list  # those that are judged and reported
    clustering_settings: dict = {}
    thread_count: int = 1


def dump_reading_settings(settings):
    """The settings that featurization depends on. Snakemake expands no braces inside a dict."""
    names = settings.model_fields_set - {"models", "label_prefix"}
    values = settings.model_dump(include=names)
    if settings.frame_spacing:
        values["frame_spacing"] = f"{settings.frame_spacing} ps"
    return values


def specify_user_dataset(settings):
    values = dump_reading_settings(settings)
    return DatasetSpec(FILE_SOURCE, {}, values, settings.models, thread_count=8)


def specify_paper_dataset(inputs, **settings):
    reference_msm = {"n_modes": REFERENCE_MODES, "whiten": False}
    return DatasetSpec(PAPER_SOURCE, inputs, settings, NETWORKS, reference_msm)


def specify_ring_dataset(torsion_files, equation):
    ring = {"equation": equation, "r0": SETTINGS.r0, "delta_r": SETTINGS.delta_r}
    return specify_paper_dataset(
        torsion_files, features="ring", lag=ALANINE_LAG, **ring
    )


FILE_SOURCE = "slowmodes.data.loading"
PAPER_SOURCE = "slowmodes.experiments.chen2019.features"
SOURCE_DIGESTS = {
    source: compute_code_digest("featurize", [source])
    for source in (FILE_SOURCE, PAPER_SOURCE)
}
# Every dataset that models are trained on, by its directory under results/.
SPECS = {
    "beltway": specify_paper_dataset(
        {"states": "results/beltway/states.npz"},
        features="beltway",
        lag=SETTINGS.beltway_lag,
    ),
    "ala2_torsions": specify_paper_dataset(
        TORSIONS, features="torsions", lag=ALANINE_LAG
    ),
    **{name: specify_ring_dataset(TORSIONS, number) for name, number in RINGS.items()},
    IMPLICIT_RING: specify_ring_dataset(get_torsion_files("implicit_archive"), 18),
    **{name: specify_user_dataset(DATASETS[name]) for name in TRAINED},
}
DATASET_FILES = {
    "features": "results/{dataset}/features.npz",
    "metadata": "results/{dataset}/dataset.json",
}


wildcard_constraints:
    dataset=build_alternation(SPECS),


def select_model_files(name):
    """An input function for the file `name` of each of a dataset's models."""
    return lambda wildcards: [
        f"results/{wildcards.dataset}/{model}/{name}"
        for model in SPECS[wildcards.dataset].models
    ]


def get_export_summaries(wildcards):
    settings = DATASETS[wildcards.dataset]
    has_coordinates = is_coordinate_file(FILES[wildcards.dataset][0], settings.topology)
    return [
        f"results/{wildcards.dataset}/{model}/export.json"
        for model in settings.models
        if not describe_incompatibility(model, settings.features, has_coordinates)
    ]


def get_label_prefix(wildcards):
    settings = DATASETS.get(wildcards.dataset)
    return settings.label_prefix if settings else ""


def get_model_settings(wildcards):
    """Estimator parameters. They override the lag and mode count in the dataset's metadata."""
    settings, capabilities = {"seed": SETTINGS.seed}, read_capabilities(wildcards.model)
    if capabilities.is_neural:
        settings["hidden"] = list(SETTINGS.hidden)
    if capabilities.is_clustering:
        settings["n_states"] = SETTINGS.msm_states
        settings |= SPECS[wildcards.dataset].clustering_settings
    return settings


def get_arm_inputs(wildcards):
    """An unbiased run lasts as long as the SRV's took."""
    if wildcards.arm == "unbiased":
        return {"biased_run": "results/studies/metadynamics/srv.json"}
    model_directory = f"results/{METADYNAMICS_RING}/{wildcards.arm}"
    return {
        "model": f"{model_directory}/model.npz",
        "modes": f"{model_directory}/modes.npz",
    }
