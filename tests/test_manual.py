"""The manual's Python and PLUMED examples as written, and the API reference's signatures."""

import inspect
import re
import shutil
import subprocess
import sys
import typing

import numpy as np
import pytest
from openmm import LangevinMiddleIntegrator, Platform, app

import slowmodes
from helpers import ROOT, read_test_dataset
from slowmodes.systems import beltway, muller_brown

REFERENCE = (ROOT / "docs/api.md").read_text(encoding="utf-8")
INTERNAL_METHODS = {"get_metadata_routing", "restore_fit", "to_formula"}


def read_code_blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def assert_documented(name, function):
    """The reference has the exact signature, each parameter, and each field of the result."""
    signature = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=inspect.Parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    assert f"`{name}{inspect.Signature(parameters)}`" in REFERENCE
    for parameter in parameters:
        assert f"`{parameter.name}`" in REFERENCE
    returned = signature.return_annotation
    for record in returned, *typing.get_args(returned):
        if getattr(record, "__module__", "").startswith("slowmodes."):
            properties = [key for key, value in vars(record).items() if isinstance(value, property)]
            for field in *record.__annotations__, *properties:
                assert f"`{field}`" in REFERENCE


@pytest.mark.parametrize("name", slowmodes.__all__)
def test_the_reference_lists_every_public_name(name):
    value = getattr(slowmodes, name)
    if value is slowmodes.SlowmodesError:
        assert f"`{name}`" in REFERENCE
        return
    assert_documented(name, value)
    for member_name, member in inspect.getmembers(value) if inspect.isclass(value) else ():
        if member_name.startswith("_") or member_name in INTERNAL_METHODS:
            continue
        if inspect.isfunction(member):
            assert_documented(member_name, member)
        elif isinstance(member, property):
            assert f"`{member_name}`" in REFERENCE


def test_the_reference_lists_the_model_systems():
    for function in beltway.walk, beltway.coordinates, muller_brown.sample, muller_brown.potential:
        assert_documented(f"{function.__module__.split('.')[-1]}.{function.__name__}", function)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "expected_output"),
    [("python.md", "srv slowest"), ("dpa.md", "] 2 "), ("biased.md", "difference=5.")],
)
def test_the_python_examples_run(page, expected_output, tmp_path):
    command = [sys.executable, "-c", read_code_blocks(page, "python")]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert expected_output in process.stdout


@pytest.fixture
def peptide(data, tmp_path, monkeypatch):
    source, directory = data / "ala2-vacuum-bonati", tmp_path / "results/peptide/srv"
    read = read_test_dataset(
        tmp_path, source / "unbiased_A.xtc", topology=source / "input.ala2.pdb"
    )
    model = slowmodes.SRV(5).fit(read.runs)
    model.save(directory / "model.npz", read.metadata.recipe.model_dump())
    slowmodes.export_model(directory / "model.npz", directory)
    monkeypatch.chdir(tmp_path)
    return source, model.transform(read.runs[0])[:, 0]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("plumed"), reason="PLUMED is not installed")
def test_metadynamics_in_plumed(peptide, tmp_path):
    source, modes = peptide
    (tmp_path / "run.dat").write_text(read_code_blocks("export.md", "plumed"))
    command = "plumed --no-mpi driver --plumed run.dat --trajectory-stride 500 --timestep 0.002"
    subprocess.run([*command.split(), "--ixtc", source / "unbiased_A.xtc"], check=True)
    _, actual, bias = np.loadtxt("COLVAR").T
    np.testing.assert_allclose(actual, modes, atol=1e-4)
    assert np.ptp(bias) > 5


@pytest.mark.slow
def test_metadynamics_in_openmm(peptide):
    structure = app.PDBFile(str(peptide[0] / "input.ala2.pdb"))
    system = app.ForceField("amber99sbildn.xml").createSystem(
        structure.topology, constraints=app.HBonds
    )
    namespace = {"system": system}
    exec(read_code_blocks("export.md", "python"), namespace)
    integrator, platform = (
        LangevinMiddleIntegrator(300, 1, 0.002),
        Platform.getPlatform("Reference"),
    )
    simulation = app.Simulation(structure.topology, system, integrator, platform)
    simulation.context.setPositions(structure.positions)
    simulation.minimizeEnergy(maxIterations=50)
    namespace["metadynamics"].step(simulation, 500)
    (value,) = namespace["metadynamics"].getCollectiveVariables(simulation)
    energy = namespace["metadynamics"].getFreeEnergy()._value
    assert np.linspace(-30, 30, len(energy))[energy.argmin()] == pytest.approx(value, abs=0.1)
