import mdtraj
import numpy as np
import openmm
import pytest

from slowmodes import SlowmodesError
from slowmodes.simulation import engine, platforms
from slowmodes.simulation.builder import build_system
from slowmodes.systems import alanine


def get_force(system, kind):
    (found,) = (f for f in system.getForces() if isinstance(f, kind))
    return found


def test_the_molecule_is_l_alanine():
    """Seen from its hydrogen, CO, R and N run clockwise round the α carbon of an L residue."""
    topology = mdtraj.Topology.from_openmm(alanine.build_topology())
    xyz = {a.name: alanine.build_positions()[a.index] for a in topology.residue(1).atoms}
    turn = np.cross(xyz["CB"] - xyz["C"], xyz["N"] - xyz["CB"])
    assert turn @ (xyz["HA"] - xyz["CA"]) < 0
    lengths = [
        np.linalg.norm(np.subtract(*alanine.build_positions()[[a.index, b.index]]))
        for a, b in topology.bonds
    ]
    assert len(lengths) == 21 and 0.1 < min(lengths) < max(lengths) < 0.16


def test_the_papers_settings_read_back_from_openmm(protocols):
    system, start = build_system(protocols.paper)
    context = engine.create_context(protocols.paper, system, start, engine.Platform("CPU"))
    nonbonded = get_force(system, openmm.NonbondedForce)
    assert nonbonded.getNonbondedMethod() == openmm.NonbondedForce.PME
    assert nonbonded.getCutoffDistance()._value == 1.4
    assert nonbonded.getUseSwitchingFunction()
    points = nonbonded.getPMEParameters()[1:]
    assert np.diag(start["box"]) / points == pytest.approx(0.12)
    assert get_force(system, openmm.AndersenThermostat).getDefaultTemperature()._value == 300
    barostat = get_force(system, openmm.MonteCarloBarostat)
    assert (barostat.getDefaultPressure()._value, barostat.getDefaultTemperature()._value) == (
        1,
        300,
    )
    assert isinstance(context.getIntegrator(), openmm.VerletIntegrator)
    assert context.getIntegrator().getStepSize()._value * protocols.paper.steps_per_frame == 2
    charges = [nonbonded.getParticleParameters(i)[0]._value for i in (6, 22, 23)]
    assert charges == pytest.approx([-0.4157, -0.834, 0.417])  # Amber's backbone N; TIP3P


def test_fast_moves_mass_to_the_hydrogens(protocols):
    system, _ = build_system(protocols.fast)
    masses = [system.getParticleMass(i)._value for i in range(22)]
    assert masses[0] == 3
    assert sum(masses) == pytest.approx(144.17, abs=0.02)  # C₆H₁₂N₂O₂


def test_a_force_field_that_does_not_fit(protocols):
    with pytest.raises(SlowmodesError, match="absent.xml"):
        build_system(protocols.implicit.model_copy(update={"force_field": ("absent.xml",)}))


def test_a_gpu_that_is_not_there_is_an_error(protocols, monkeypatch):
    monkeypatch.setitem(platforms._PLATFORMS_BY_DEVICE, "gpu", ("Absent",))
    system, start = build_system(protocols.implicit)
    with pytest.raises(SlowmodesError, match="device is 'gpu'.*device=cpu"):
        platforms.select_fastest_platform(protocols.implicit, system, start, "gpu", 1)


@pytest.mark.parametrize("fastest", ["CPU", "Reference"])
def test_the_fastest_platform_is_chosen(protocols, monkeypatch, fastest):
    monkeypatch.setattr(
        platforms, "_measure_steps_per_second", lambda c: 1 + (c.getPlatform().getName() == fastest)
    )
    system, start = build_system(protocols.implicit)
    assert (
        platforms.select_fastest_platform(protocols.implicit, system, start, "cpu", 1)[0].name
        == fastest
    )


@pytest.mark.parametrize(("name", "chosen"), [("fast", "CUDA"), ("implicit", "CPU")])
def test_water_stays_on_a_gpu_that_was_busy_in_its_trial(protocols, monkeypatch, name, chosen):
    monkeypatch.setattr(platforms, "create_context", lambda *arguments: arguments[-1].name)
    monkeypatch.setattr(
        platforms, "_measure_steps_per_second", lambda platform: 1 + (platform == "CPU")
    )
    protocol = getattr(protocols, name)
    assert platforms.select_fastest_platform(protocol, None, None, "auto", 1)[0].name == chosen


def test_a_run_on_a_gpu_is_minimised_off_it(protocols):
    system, start = build_system(protocols.implicit)
    before = engine.create_context(protocols.implicit, system, start, engine.Platform("Reference"))
    after = platforms.minimize_energy(protocols.implicit, system, start, engine.Platform("CUDA"))
    assert after.getPlatform().getName() == "CPU"
    energies = [c.getState(energy=True).getPotentialEnergy() for c in (before, after)]
    assert energies[1] < energies[0]
