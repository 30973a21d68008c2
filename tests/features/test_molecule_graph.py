"""Molecules, torsions and default atoms from bonds, against MDTraj on intact molecules."""

from dataclasses import replace
from itertools import pairwise

import mdtraj
import numpy as np
import pytest

import slowmodes
from helpers import read_test_dataset
from molecule_builders import (
    ORTHORHOMBIC,
    TRICLINIC,
    Molecules,
    build_beads,
    build_cyclic_peptide,
    build_nucleic_acid,
    build_peptide,
    build_small_molecule,
)
from slowmodes import SlowmodesError, featurize
from slowmodes.data.recipe import FeatureRecipe
from slowmodes.features.encoding import Encoding


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_angles_equal(found, expected):
    assert abs(np.exp(1j * np.asarray(found)) - np.exp(1j * np.asarray(expected))).max() < 1e-3


def test_a_cyclic_peptide_closes(tmp_path, rng):
    ring = build_cyclic_peptide(6, rng)
    files = ring.scatter_frames(rng).wrap_atoms(TRICLINIC).write_files(tmp_path, TRICLINIC)
    (found,) = featurize(*files)
    assert found.shape[1] == 12
    phi = ring.measure_torsion((6, "C"), (1, "N"), (1, "CA"), (1, "C"))
    psi = ring.measure_torsion((6, "N"), (6, "CA"), (6, "C"), (1, "N"))
    assert_angles_equal(found[["phi ALA1", "psi ALA6"]], np.column_stack([phi, psi]))
    assert list(featurize(*files, "contacts")[0]) == [
        f"contact ALA{i} – ALA{i + 3}" for i in (1, 2, 3)
    ]


def test_no_torsion_spans_two_chains_whose_ends_touch(tmp_path, rng):
    first, second = build_peptide(3, rng), build_peptide(3, rng, 4)
    second = second.translate_atoms(first.xyz[:, [-2]] - second.xyz[:, [0]] + [0.3, 0, 0])
    files = (first + second).write_files(tmp_path, ORTHORHOMBIC)
    assert mdtraj.load_topology(files[1]).n_bonds == 29  # MDTraj joins the chains
    assert list(featurize(*files)[0]) == [f"phi ALA{i}" for i in (2, 3, 5, 6)] + [
        f"psi ALA{i}" for i in (1, 2, 4, 5)
    ]
    assert "contact ALA3 – ALA4" in featurize(*files, "contacts")[0]


@pytest.mark.parametrize("selection", [None, "protein", "backbone and name CA"])
def test_a_residue_of_any_name_has_torsions(tmp_path, rng, selection):
    peptide = build_peptide(5, rng, noise=30)
    files = peptide.rename_residues({1: "NALA", 3: "XYZ"}).write_files(tmp_path)
    (found,) = featurize(*files, {"backbone_torsions": selection})
    frames = peptide.to_trajectory()
    assert_angles_equal(
        found, np.hstack([mdtraj.compute_phi(frames)[1], mdtraj.compute_psi(frames)[1]])
    )


def test_a_dipeptide_of_one_residue_with_other_atom_names_has_torsions(tmp_path, rng):
    peptide = build_peptide(3, rng, noise=30).select_atoms([1, 3, 4, 5, 6, 7, 8, 9, 10, 11])
    names = ["CL", "CLP", "OL", "NL", "CA", "CB", "CRP", "OR", "NR", "CR"]
    files = replace(peptide, atoms=[(1, "ALAD", name) for name in names]).write_files(tmp_path)
    (found,) = featurize(*files)
    assert list(found) == ["phi ALAD1", "psi ALAD1"]
    phi = peptide.measure_torsion((1, "C"), (2, "N"), (2, "CA"), (2, "C"))
    assert_angles_equal(found["phi ALAD1"], phi)


def test_a_nucleic_acid_has_its_backbone_torsions(tmp_path, rng):
    strand = build_nucleic_acid(4, rng)
    (found,) = featurize(
        *strand.scatter_frames(rng).wrap_atoms(TRICLINIC).write_files(tmp_path, TRICLINIC)
    )
    assert found.shape[1] == 6 * 4 - 3
    path = [(1, "O3'"), *((n, a) for n, _, a in strand.atoms[6:14])]
    for start, angle in enumerate(["alpha", "beta", "gamma", "delta", "epsilon", "zeta"]):
        assert_angles_equal(found[f"{angle} XN52"], strand.measure_torsion(*path[start:][:4]))


@pytest.mark.parametrize("length", [0.25, 0.38, 0.47, 0.7, 1.0])
def test_beads_are_bonded_at_their_own_length(tmp_path, rng, length):
    first, second = build_beads(16, length, rng), build_beads(3, length, rng, first_number=17)
    chains = first.rotate_frames(rng).scatter_frames(rng) + second.scatter_frames(rng)
    shuffled = chains.select_atoms(rng.permutation(19))
    (found,) = featurize(
        *shuffled.wrap_atoms(TRICLINIC).write_files(tmp_path, TRICLINIC), "distances"
    )
    is_between = [sum(f"BEA{n} " in c for n in (17, 18, 19)) == 1 for c in found]
    stored, nearest = (chains.measure_distances(found, box) for box in (None, TRICLINIC))
    assert found.shape[1] == 171
    np.testing.assert_allclose(found, np.where(is_between, nearest, stored), atol=1e-4)


def add_solvent(solute, rng):
    """Add ions named like protein atoms, one sulfate, and solvent that MDTraj does not know."""
    species = [("CA", ["CA"]), ("SOD", ["SOD"]), ("SO4", ["O1", "S", "O2"])]
    species += [("EOH", ["C1", "C2", "O"]), ("OCT", [f"C{i}" for i in range(8)])] * 12
    for number, (residue, names) in enumerate(species, start=101):
        solute += build_small_molecule(number, residue, names).scatter_frames(rng)
    return solute


@pytest.mark.parametrize("kind", ["distances", "contacts"])
@pytest.mark.parametrize("solute", ["peptide", "nucleic acid", "beads", "ligand"])
def test_free_ions_and_solvent_are_no_default_features(tmp_path, rng, solute, kind):
    molecule = {
        "peptide": build_peptide(5, rng),
        "nucleic acid": build_nucleic_acid(4, rng),
        "beads": build_beads(6, 0.47, rng),
        "ligand": build_small_molecule(1, "LIG", [f"C{i}" for i in range(7)]),
    }[solute]
    if solute == "ligand":
        molecule += build_small_molecule(2, "LIH", ["N1", "C1"]).translate_atoms([0, 0, 0.4])
    (expected,) = featurize(*molecule.write_files(tmp_path, name="dry"), kind)
    solvated = add_solvent(molecule, rng).wrap_atoms(ORTHORHOMBIC)
    (found,) = featurize(*solvated.write_files(tmp_path, ORTHORHOMBIC), kind)
    assert list(found) == list(expected)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_atoms_of_one_name_are_different_features(tmp_path):
    files = build_small_molecule(1, "LIG", ["C", "C", "C"]).write_files(tmp_path)
    (found,) = featurize(*files, "distances")
    assert found["distance LIG1 C – LIG1 C#3"][0] == pytest.approx(0.2446, abs=1e-4)


@pytest.mark.parametrize("keeps_box", [True, False])
@pytest.mark.parametrize(
    ("molecule", "split_frames"),
    [
        ("peptide", np.s_[:]),
        ("peptide", np.s_[30:]),
        ("peptide", np.s_[37:38]),
        ("renamed", np.s_[40:]),
        ("beads", np.s_[45:]),
    ],
)
def test_a_molecule_aligned_while_split_is_refused(
    tmp_path, rng, molecule, split_frames, keeps_box
):
    whole = build_beads(8, 0.38, rng) if molecule == "beads" else build_peptide(6, rng)
    if molecule == "renamed":
        whole = whole.rename_residues(dict.fromkeys(range(7), "XYZ"))
    xyz = whole.xyz.copy()
    xyz[split_frames] = (
        whole.translate_atoms([3, 2, 2])
        .wrap_atoms(ORTHORHOMBIC)
        .rotate_frames(rng)
        .xyz[split_frames]
    )
    files = replace(whole, xyz=xyz).write_files(tmp_path, ORTHORHOMBIC if keeps_box else None)
    frame = (split_frames.start or 0) + 1
    with pytest.raises(SlowmodesError, match=f"run.trr, frame {frame}: the bond .* aligned"):
        featurize(*files, "distances")


def test_a_bond_that_a_reaction_breaks_is_accepted(tmp_path):
    molecule = build_small_molecule(1, "LIG", ["C1", "C2", "C3", "O1"])
    molecule.xyz[45:, 3] += [0.2, 0.2, 0]
    (found,) = featurize(*molecule.write_files(tmp_path, ORTHORHOMBIC), "distances")
    np.testing.assert_allclose(found, molecule.measure_distances(found), atol=1e-5)


def write_binding_runs(directory, rng):
    """A ligand that is bound throughout the file bound.trr, and free in free.trr."""
    protein, ligand = build_peptide(9, rng), build_small_molecule(10, "LIG", ["C1", "O1"])
    bound = (protein + ligand.translate_atoms([0.1, 0, 0.4])).rotate_frames(rng)
    free = protein + ligand.scatter_frames(rng)
    for name, run in (("bound", bound), ("free", free)):
        run.wrap_atoms(ORTHORHOMBIC).write_files(directory, ORTHORHOMBIC, name)
    return bound, free


LIGAND_DISTANCE = {"distances": "name O1 or (name CA and resSeq 9)"}


def test_all_files_of_a_dataset_share_one_graph(tmp_path, rng):
    runs = write_binding_runs(tmp_path, rng)
    (alone,) = featurize(tmp_path / "bound.trr", tmp_path / "free.gro", LIGAND_DISTANCE)
    np.testing.assert_allclose(alone, runs[0].measure_distances(alone), atol=1e-4)
    together = featurize(tmp_path / "*.trr", tmp_path / "free.gro", LIGAND_DISTANCE)
    for found, run in zip(together, runs, strict=True):
        np.testing.assert_allclose(found, run.measure_distances(found, ORTHORHOMBIC), atol=1e-4)
    assert abs(alone - together[0]).to_numpy().max() > 0.5


def test_a_file_that_changes_the_graph_invalidates_the_cache(tmp_path, rng):
    bound, _ = write_binding_runs(tmp_path, rng)
    settings = {"topology": tmp_path / "free.gro", "features": LIGAND_DISTANCE, "lag": "1 frame"}
    paths = [tmp_path / "bound.trr", tmp_path / "again.trr", tmp_path / "free.trr"]
    paths[1].write_bytes(paths[0].read_bytes())
    read_test_dataset(tmp_path, paths[:2], **settings)
    dataset = read_test_dataset(tmp_path, paths, **settings)
    expected = bound.measure_distances(dataset.metadata.recipe.encoding.columns, ORTHORHOMBIC)
    np.testing.assert_allclose(dataset.runs[0], expected, atol=1e-4)


@pytest.mark.parametrize("has_other_atoms", [False, True])
@pytest.mark.parametrize("is_bound", [False, True])
def test_apply_uses_the_models_graph(tmp_path, rng, is_bound, has_other_atoms):
    bound, free = write_binding_runs(tmp_path, rng)
    training = tmp_path / ("bound.trr" if is_bound else "free.trr")
    (tmp_path / "again.trr").write_bytes(training.read_bytes())
    dataset = read_test_dataset(
        tmp_path,
        [training, tmp_path / "again.trr"],
        topology=tmp_path / "free.gro",
        features=LIGAND_DISTANCE,
        lag="1 frame",
    )
    model = slowmodes.TICA(1, 1).fit(dataset.runs)
    model.save(tmp_path / "model.npz", dataset.metadata.recipe.model_dump())
    # On its own, each of these runs would give the other graph.
    run = replace(bound, xyz=np.vstack([bound.xyz[:40], free.xyz[40:]])) if is_bound else bound
    if has_other_atoms:
        run = build_small_molecule(50, "NA", ["NA"]).scatter_frames(rng) + run
    files = run.wrap_atoms(ORTHORHOMBIC).write_files(tmp_path, ORTHORHOMBIC)
    columns = dataset.metadata.recipe.encoding.columns
    expected = model.transform(run.measure_distances(columns, None if is_bound else ORTHORHOMBIC))
    (found,) = slowmodes.apply(tmp_path / "model.npz", *files)
    np.testing.assert_allclose(found[:40], expected[:40], atol=1e-2)


def test_a_prmtops_residues_are_numbered_from_1(data):
    files = data / "cpptraj/tz2.nc", data / "cpptraj/tz2.parm7"
    assert list(featurize(*files, {"backbone_torsions": "resSeq 2"})[0]) == ["phi TRP2", "psi TRP2"]


def save_version_1_model(path, values, columns, features, topology):
    """Store a model with the recipe keys of version 0.4."""
    recipe = FeatureRecipe(
        features=features, topology=str(topology), encoding=Encoding(columns, {})
    )
    model = slowmodes.TICA(1, 1).fit(values)
    model.save(path, recipe.model_dump(include={"features", "angles", "topology", "encoding"}))
    return model.transform(values)


@pytest.mark.filterwarnings("ignore:.*netCDF4")
def test_a_model_without_a_graph_keeps_a_prmtops_numbers_from_0(tmp_path, data):
    path, topology = data / "cpptraj/tz2.nc", data / "cpptraj/tz2.parm7"
    frames, selection = mdtraj.load(path, top=topology), "name CA and resSeq 1 8"
    values = mdtraj.compute_distances(frames, [frames.topology.select(selection)])
    columns, features = ["distance TRP1 CA – TRP8 CA"], [{"distances": selection}]
    expected = save_version_1_model(tmp_path / "model.npz", values, columns, features, topology)
    np.testing.assert_allclose(
        slowmodes.apply(tmp_path / "model.npz", path)[0], expected, atol=1e-4
    )


def test_a_model_without_a_graph_keeps_the_minimum_image_and_its_default_atoms(tmp_path, rng):
    strand = build_nucleic_acid(4, rng)
    bound_ion = build_small_molecule(5, "K", ["K"]).translate_atoms(
        strand.xyz[:, [-1]] + [0, 0, 0.3]
    )
    system = (strand + bound_ion).rotate_frames(rng)
    path, topology = system.write_files(tmp_path, ORTHORHOMBIC)
    columns = ["distance XN51 P – K5 K"]
    values = system.measure_distances(columns, ORTHORHOMBIC)
    assert abs(values - system.measure_distances(columns)).max() > 0.5
    expected = save_version_1_model(
        tmp_path / "model.npz", values, columns, ["distances"], topology
    )
    np.testing.assert_allclose(
        slowmodes.apply(tmp_path / "model.npz", path)[0], expected, atol=1e-3
    )


def test_a_torn_bond_outside_the_features_is_refused_too(tmp_path, rng):
    peptide = build_peptide(3, rng)
    peptide.xyz[9, peptide.find_atom(2, "CB")] += [2.4, 3.2, 0]
    with pytest.raises(SlowmodesError, match="frame 10: the bond ALA2 CA – ALA2 CB"):
        featurize(*peptide.write_files(tmp_path, ORTHORHOMBIC))


def test_an_ion_that_leaves_a_chain_of_beads_is_free(tmp_path, rng):
    chain = build_beads(8, 0.38, rng)
    ion = build_small_molecule(9, "ION", ["NA"]).translate_atoms(chain.xyz[:, [3]] + [0, 0, 0.55])
    ion.xyz[60:] += rng.uniform(5, 15, (20, 1, 3))
    system = chain + ion
    files = system.write_files(tmp_path, ORTHORHOMBIC)
    (found,) = featurize(*files, {"distances": "resSeq 8 9"})
    np.testing.assert_allclose(found, system.measure_distances(found, ORTHORHOMBIC), atol=1e-4)


def test_declared_bonds_join_beads_whose_distance_varies(tmp_path, rng):
    steps = rng.normal([0.4, 0, 0], 0.15, (200, 12, 3))
    chain = Molecules(build_beads(12, 0.4, rng).atoms, steps.cumsum(axis=1))
    path, _ = chain.wrap_atoms(TRICLINIC).write_files(tmp_path, TRICLINIC)
    first = chain.to_trajectory()[0]
    for pair in pairwise(first.topology.atoms):
        first.topology.add_bond(*pair)
    first.save_pdb(str(tmp_path / "bonded.pdb"))
    (found,) = featurize(path, tmp_path / "bonded.pdb", "distances")
    np.testing.assert_allclose(found, chain.measure_distances(found), atol=1e-4)


@pytest.mark.slow
def test_trypsin_binds_its_calcium_and_not_benzamidine(tmp_path, data, rng):
    directory = data / "trypsin-benzamidine"
    frames = mdtraj.load(directory / "a1-dyna-200ns.xtc", top=directory / "tryp_ben_protein.pdb")
    atoms = [(a.residue.resSeq, f"X{a.residue.name[:2]}", a.name) for a in frames.topology.atoms]
    system, box = Molecules(atoms, frames.xyz[::5]), 1.3 * TRICLINIC
    files = system.scatter_frames(rng).wrap_atoms(box).write_files(tmp_path, box)
    selection = "name CA and resSeq 150 to 223 or resSeq 224 or name C7"
    (found,) = featurize(*files, {"distances": selection})
    stored, nearest = (system.measure_distances(found, b) for b in (None, box))
    has_ligand, has_calcium = (found.columns.str.contains(n) for n in ("XBE225", "XCa224"))
    assert abs(stored - nearest)[:, has_calcium & ~has_ligand].max() > 0.3
    np.testing.assert_allclose(found, np.where(has_ligand, nearest, stored), atol=1e-4)
