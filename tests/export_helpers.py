"""Evaluation of exports in PLUMED and OpenMM."""

import shutil
import subprocess

import numpy as np
import openmm
import pytest

from slowmodes.models.loading import get_estimator_class

needs_plumed = pytest.mark.skipif(not shutil.which("plumed"), reason="PLUMED is not installed")


def fit_and_save(directory, data, name, **settings):
    model = get_estimator_class(name)(**{"lag": 2, "n_modes": 2} | settings).fit(data.runs)
    model.save(directory / "model.npz", data.metadata.recipe.model_dump())
    return model


def run_plumed_driver(directory, text, *options):
    (directory / "run.dat").write_text(text)
    command = ["plumed", "--no-mpi", "driver", "--plumed", "run.dat", *options]
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr


def evaluate_in_plumed(directory, file, *options, before="", modes="mode1,mode2"):
    run_plumed_driver(
        directory, f"{before}INCLUDE FILE={file}\nPRINT ARG={modes} FILE=out FMT=%.9f\n", *options
    )
    return np.loadtxt(directory / "out")[:, 1:]


def create_context(force, atoms, platform="Reference"):
    system, bias = openmm.System(), openmm.CustomCVForce("z")
    for _ in range(atoms):
        system.addParticle(1)
    bias.addCollectiveVariable("z", force)
    system.addForce(bias)
    return openmm.Context(system, openmm.VerletIntegrator(1), openmm.Platform.getPlatform(platform))


def evaluate_in_openmm(context, xyz, box=None):
    if box is not None:
        context.setPeriodicBoxVectors(*box)
    context.setPositions(xyz)
    state = context.getState(energy=True, forces=True)
    return state.getPotentialEnergy()._value, state.getForces(True)._value
