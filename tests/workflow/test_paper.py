"""The default run, from a built wheel installed outside the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers import ROOT, plan_jobs, read_claims, run_snakemake

TIMESCALE_CLAIMS = [f"MSM timescale of {name} in ps" for name in ("φ", "ψ at φ < 0", "ψ at φ > 0")]
FIGURES = [f"results/figures/fig0{n}.{kind}" for n in range(1, 10) for kind in ("pdf", "png")]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, ROOT]
    subprocess.run(pip, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(site))
        yield site


@pytest.fixture(scope="module")
def root(installed):
    return installed / "slowmodes/_workflow"


@pytest.fixture(scope="module")
def finished(installed, tmp_path_factory):
    directory = tmp_path_factory.mktemp("a directory with spaces")
    done = subprocess.run(
        [installed / "bin/slowmodes", "--cores", "2"], cwd=directory, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert str(ROOT / "workflow") not in done.stderr
    return directory


def get_unpassed_claims(directory):
    return {
        row["claim"]: row["verdict"] for row in read_claims(directory) if row["verdict"] != "pass"
    }


def test_every_figure_exists_and_every_claim_passes(finished):
    assert all((finished / name).stat().st_size > 5000 for name in FIGURES)
    rows = read_claims(finished)
    assert list(rows[0]) == ["claim", "source", "published", "measured", "tolerance", "verdict"]
    # Implicit solvent cannot test the timescales that were published for water.
    assert get_unpassed_claims(finished) == dict.fromkeys(TIMESCALE_CLAIMS, "inconclusive")
    alanine = [row["source"] for row in rows if re.match(r"Fig. [89]", row["source"])]
    assert len(alanine) == 8
    assert all("implicit solvent" in source and "2 µs" in source for source in alanine)


def test_the_report_stands_alone(finished):
    page = (finished / "results/report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == 10
    assert page.count("Learned a faster mode of higher variance") == 2
    assert page.count("Found the slowest mode known") == 4
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert re.search(r"[fp]s of the paper protocol .* so 2 µs would take \d", page)


def test_a_second_run_does_nothing(finished, root):
    assert "Nothing to be done" in run_snakemake(finished, root=root)
    assert plan_jobs(finished, "--config", "device=cpu", root=root)[0] == []


def test_changing_delta_r_reruns_only_what_depends_on_it(finished, root):
    _, files = plan_jobs(finished, "--config", "delta_r=0.05", root=root)
    assert {Path(name).parts[1] for name in files} == {
        *("ala2_eq18", "ala2_eq19", "analysis", "figures", "claims.csv", "report.html")
    }
    assert {Path(name).stem for name in files if re.search("figures|analysis", name)} == {
        *("fig07", "fig08", "fig09", "alanine", "alanine_maps", "claims")
    }


def test_the_conclusions_hold_in_explicit_water(finished, root, data, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    marked_up = tmp_path / "<b id=1>$a$ & 'b'.npy"
    marked_up.symlink_to(data / "ala2-water-250ns/arr_0.npy")
    run_snakemake(tmp_path, "--config", "md=mdshare", f"mdshare_file={marked_up}", root=root)
    # 250 ns determine ψ's timescale. With six visits to φ > 0, the other two could not fail.
    assert get_unpassed_claims(tmp_path) == dict.fromkeys(TIMESCALE_CLAIMS[::2], "inconclusive")
    assert np.load(tmp_path / "results/md/mdshare/torsions.npz")["replica_0"].shape == (250_000, 2)
    page = (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert "&lt;b id=1&gt;$a$ &amp;" in page and "<b id=1>" not in page
    assert not any("implicit" in row["source"] for row in read_claims(tmp_path))
    assert page.count("implicit protocol") == 1  # the comparison of ψ by protocol


def test_a_short_run_finishes_and_decides_only_the_beltways_claims(finished, root, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    run_snakemake(tmp_path, "--config", "md_length=1 ns", root=root)
    rows = read_claims(tmp_path)
    assert [row["verdict"] for row in rows] == ["pass"] * 13 + ["inconclusive"] * 11
    assert all(row["source"].endswith("12 ns in 12 runs") for row in rows[13:])


def test_a_bad_setting_stops_the_run_before_any_job(tmp_path):
    text = run_snakemake(tmp_path, "--config", "md=water", fails=True)
    assert text.count("md is 'water'") == 1
    assert "Traceback" not in text
    assert not (tmp_path / "results").exists()
