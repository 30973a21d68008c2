"""What each export adds to an MD step, forces included. Run it on an idle machine, with `plumed`.

SLOWMODES_TEST_DATA=... OMP_NUM_THREADS=1 .venv/bin/python tests/benchmarks/exports.py
"""

import os
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import mdtraj
import openmm
import torch

import slowmodes
from slowmodes.config.dataset_settings import DatasetSettings
from slowmodes.data.loading import read_dataset

DATA = Path(os.environ["SLOWMODES_TEST_DATA"], "pentapeptide").resolve()
TASKS = [
    ("8 torsions", "backbone_torsions", slowmodes.TICA),
    ("8 torsions", "backbone_torsions", slowmodes.SRV),
    ("8 torsions", "backbone_torsions", slowmodes.TAE),
    ("45 distances", {"distances": "name CA or name CB"}, slowmodes.TICA),
    ("45 distances", {"distances": "name CA or name CB"}, slowmodes.SRV),
    ("45 distances", {"distances": "name CA or name CB"}, slowmodes.TAE),
]
STEPS = 5000


def measure_step_time(function):
    """The best of three runs, in µs per step."""
    times = []
    for _ in range(3):
        start_time = time.perf_counter()
        function()
        times.append(time.perf_counter() - start_time)
    return min(times) / STEPS * 1e6


def measure_plumed(directory, file):
    def measure_run(text):
        (directory / "run.dat").write_text(text + "\nRESTRAINT ARG=mode1 AT=0 KAPPA=1\n")
        command = "plumed", "--no-mpi", "driver", "--plumed", "run.dat", "--ixtc", "frames.xtc"
        return measure_step_time(
            lambda: subprocess.run(command, cwd=directory, capture_output=True, check=True)
        )

    return measure_run(f"INCLUDE FILE={file}") - measure_run("mode1: DISTANCE ATOMS=1,2")


def measure_openmm(directory, frame):
    def measure_run(force):
        system, bias = openmm.System(), openmm.CustomCVForce("1e-9*z")
        for _ in range(frame.n_atoms):
            system.addParticle(1)
        bias.addCollectiveVariable("z", force)
        system.addForce(bias)
        integrator = openmm.VerletIntegrator(1e-3)
        context = openmm.Context(system, integrator, openmm.Platform.getPlatform("Reference"))
        context.setPositions(frame.xyz[0])
        return measure_step_time(lambda: integrator.step(STEPS))

    return measure_run(slowmodes.openmm_force(directory / "model.npz")) - measure_run(
        openmm.CustomBondForce("r")
    )


def measure_torchscript(directory, frame):
    with warnings.catch_warnings(action="ignore"):
        module = torch.jit.load(directory / "mode1.pt")
    x = torch.tensor(frame.xyz[0], requires_grad=True)
    return measure_step_time(lambda: [module(x).backward() for _ in range(STEPS)])


if __name__ == "__main__":
    topology = DATA / "init-ww-penta.pdb"
    frames = mdtraj.load(DATA / "job1-protein.xtc", top=topology)[:STEPS]
    print("| Features | Model | plumed.dat | plumed_small.dat | Its error | OpenMM | TorchScript |")
    print("|---|---|---|---|---|---|---|")
    for label, features, estimator_class in TASKS:
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            frames.save_xtc(str(directory / "frames.xtc"))
            settings = {"trajectories": DATA / "*.xtc", "topology": topology, "lag": "5 frames"}
            data = read_dataset(
                DatasetSettings(**settings, features=features), directory / "cache", 1
            )
            estimator_class(5).fit(data.runs).save(
                directory / "model.npz", data.metadata.recipe.model_dump()
            )
            small = slowmodes.export_model(directory / "model.npz", directory, data.runs)["small"]
            cells = [
                f"{measure_plumed(directory, 'plumed.dat'):.0f}",
                f"{measure_plumed(directory, 'plumed_small.dat'):.0f}"
                if small and small["written"]
                else "",
                f"{small['typical'][0]:.3f}" if small else "",
                f"{measure_openmm(directory, frames[0]):.0f}",
                f"{measure_torchscript(directory, frames[0]):.0f}",
            ]
            print(f"| {label} | {estimator_class.__name__} | {' | '.join(cells)} |", flush=True)
