"""Simulation through the workflow: each protocol runs, and finished work is never redone."""

import json
import re
import shutil

import numpy as np
import pytest

from helpers import BRIEF, ROOT, assert_one_unbroken_path, hash_segments, plan_jobs, run_snakemake
from slowmodes.io.archive import read_archive

IMPLICIT = ["trajectory", "--config", "md=implicit", BRIEF, "md_length=10 ps", "md_job_length=6 ps"]


def read_torsions(directory, md="implicit"):
    return dict(np.load(directory / f"results/md/{md}/torsions.npz"))


def test_a_short_run_of_the_papers_protocol(tmp_path):
    brief = "protocols={paper: {frame_spacing: 0.1 ps, equilibration: 0.2 ps}}"
    text = run_snakemake(tmp_path, "trajectory", "--config", "md=paper", "md_length=0.3 ps", brief)
    assert re.search(r"Using OpenMM's \w+ platform", text)
    angles = read_torsions(tmp_path, "paper")["replica_0"]
    assert angles.shape == (3, 2)
    assert np.all(abs(angles[:, 0] - np.radians(-80)) < 1.2)  # φ is still in its starting basin


def test_fast_equilibrates_to_the_density_of_water(tmp_path):
    run_snakemake(tmp_path, "trajectory", "--config", "md=fast", "md_length=4 ps")
    assert read_torsions(tmp_path, "fast")["replica_0"].shape == (2, 2)
    (page,) = tmp_path.glob("results/md/*/run_*/health.html")
    density = re.search(r">([01]\.\d{3})<", page.read_text(encoding="utf-8"))[1]
    assert float(density) == pytest.approx(0.99, abs=0.04)  # the box starts at 0.90


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A copy of the workflow, which tests may edit, with a finished run in it."""
    directory = tmp_path_factory.mktemp("checkout")
    for name in ("scripts", "workflow", "envs"):
        shutil.copytree(ROOT / name, directory / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, directory)
    run_snakemake(directory, *IMPLICIT, root=directory)
    return directory


@pytest.fixture
def copy(finished, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_raising_the_length_or_the_replicas_adds_only_what_is_new(copy):
    before, first = hash_segments(copy), read_torsions(copy)["replica_0"]
    more = [*IMPLICIT, "md_length=12 ps", "md_replicas=3", "md_replicas_per_gpu=2"]
    run_snakemake(copy, *more, root=copy)
    assert before.items() < hash_segments(copy).items()
    found = read_torsions(copy)
    assert {name: len(a) for name, a in found.items()} == {f"replica_{i}": 120 for i in range(3)}
    np.testing.assert_array_equal(found["replica_0"][:100], first)
    seeds = [
        s for r in copy.glob("results/md/*/*/replica_*") for s in assert_one_unbroken_path(r, 120)
    ]
    assert len(set(seeds)) == len(seeds)
    assert plan_jobs(copy, *more, root=copy)[0] == []


def test_analysis_settings_and_resources_rerun_nothing(finished):
    analysis = ["seed=5", "delta_r=0.1", "alanine_lag=4 ps"]
    scheduling = ["device=gpu", "md_job_length=1 ps", "md_checkpoint_interval=5 s", "md_threads=3"]
    resources = ["--set-resources", "simulate:mem_mb=9000"]
    assert (
        plan_jobs(finished, *IMPLICIT, *analysis, *scheduling, *resources, root=finished)[0] == []
    )


def test_editing_code_makes_cheap_results_stale_and_no_simulation(copy):
    modules = [f"scripts/slowmodes/simulation/{name}.py" for name in ("runner", "torsions")]
    for name in ("scripts/simulate.py", *modules, "envs/cpu.yaml"):
        with (copy / name).open("a") as stream:
            stream.write("# a comment\n")
    rules = copy / "workflow/rules/simulate.smk"
    rules.write_text(rules.read_text().replace("goal={", "new=1, goal={"))
    cheap = {"simulated_torsions", "health", "trajectory"}
    assert set(plan_jobs(copy, *IMPLICIT, root=copy)[0]) == cheap
    assert set(plan_jobs(copy, "--forceall", *IMPLICIT, root=copy)[0]) == cheap


def test_losing_snakemakes_records_reruns_no_simulation(copy):
    shutil.rmtree(copy / ".snakemake")
    shutil.rmtree(next(copy.glob("results/md/*/run_*/jobs")))
    assert "simulate" not in plan_jobs(copy, *IMPLICIT, root=copy)[0]


def test_a_physical_change_starts_a_separate_run_and_a_shorter_length_reads_the_old(copy):
    before, first = hash_segments(copy), read_torsions(copy)["replica_0"]
    warmer = BRIEF.replace("{frame", "{temperature_k: 350, frame")
    run_snakemake(copy, *IMPLICIT, warmer, root=copy)
    assert len(list(copy.glob("results/md/implicit/run_*"))) == 2
    assert before.items() < hash_segments(copy).items()
    assert not np.array_equal(read_torsions(copy)["replica_0"], first)
    both = hash_segments(copy)
    assert "rule simulate:" not in run_snakemake(copy, *IMPLICIT, "md_length=3 ps", root=copy)
    assert hash_segments(copy) == both
    np.testing.assert_array_equal(read_torsions(copy)["replica_0"], first[:30])


def test_status_needs_no_settings(finished):
    text = run_snakemake(finished, "status")
    assert re.search(r"replica 0: 10 ps of 10 ps \(100.0%\), [\d,.]+ ns/day, done", text)


def test_an_archive_serves_as_the_source_and_grows_by_independent_runs(copy):
    run_snakemake(copy, "archive", *IMPLICIT[1:], root=copy)
    run_snakemake(
        copy, "trajectory", "--config", "archive_folder=results/md/implicit/archive", root=copy
    )
    stored, simulated = (
        read_torsions(copy, "archive")["replica_0"],
        read_torsions(copy)["replica_0"],
    )
    np.testing.assert_allclose(np.exp(1j * stored), np.exp(1j * simulated), atol=5e-5)
    source = json.loads((copy / "results/md/archive/source.json").read_text(encoding="utf-8"))
    assert source["provenance"]["replicas"][0]["streams"][0]["openmm"]

    made = copy / "results/md/implicit/archive"
    more = ["archive", *IMPLICIT[1:], "archive_folder=kept", "md_length=2 ps"]
    assert "replaces" in run_snakemake(copy, *more, f"archive_folder={made}", root=copy, fails=True)
    made.rename(copy / "kept")
    next(copy.glob("kept/checkpoint_*")).unlink()
    assert "set md_seed=1" in run_snakemake(copy, *more, root=copy, fails=True)
    assert "another protocol" in run_snakemake(copy, *more, "md=fast", root=copy, fails=True)
    run_snakemake(copy, *more, "md_seed=1", root=copy)
    grown = read_archive(made)
    assert [len(replica) for replica in grown.replicas] == [100, 20]
    assert [replica["md_seed"] for replica in grown.provenance["replicas"]] == [0, 1]
    np.testing.assert_array_equal(grown.replicas[0], read_archive(copy / "kept").replicas[0])


def test_jobs_run_one_at_a_time_on_a_local_gpu(tmp_path):
    """Without a GPU each job stops at once with its message, but is scheduled as if it had one."""
    arguments = ["trajectory", "--keep-going", *IMPLICIT[1:], "md_replicas=2", "device=gpu"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENMM_PLUGIN_DIR", str(tmp_path))
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        text = run_snakemake(tmp_path, *arguments, fails=True)
    assert text.count("device is 'gpu', but OpenMM can use none") == 2
    assert re.findall(r"Execute (\d) jobs", text) == ["1", "1"]
    assert not hash_segments(tmp_path)
