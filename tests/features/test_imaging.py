"""Imaging of molecules and complexes, against the geometry that they were built with."""

import re
from dataclasses import replace
from itertools import product

import mdtraj
import numpy as np
import pytest

from molecule_builders import (
    FRAME_COUNT,
    ORTHORHOMBIC,
    TRICLINIC,
    build_complex,
    build_peptide,
    build_small_molecule,
)
from slowmodes import featurize
from slowmodes.features.periodic import find_image_shifts
from slowmodes.features.structures import write_structure

ALL_KINDS = ["distances", "contacts", "backbone_torsions"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def compute_invariants(directory, molecules, box):
    """Featurize, and key each column by residue numbers alone. Torsions become unit vectors."""
    (table,) = featurize(*molecules.write_files(directory, box), ALL_KINDS)
    return {
        (name.split()[0], *sorted(map(int, re.findall(r"\d+", name)))): (
            np.exp(1j * column) if name in table.attrs["periods"] else column
        ).to_numpy()
        for name, column in table.items()
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("chain_count", [1, 3])
def test_features_are_invariant(tmp_path, chain_count, seed):
    rng = np.random.default_rng(seed)
    intact = build_complex(chain_count, rng)
    expected = compute_invariants(tmp_path, intact, None)
    assert sum(key[0] == "phi" for key in expected) == 7 * chain_count
    length = intact.measure_distances([f"ALA1 CA – ALA{8 * chain_count} CA"])[:, 0]
    np.testing.assert_allclose(expected["distance", 1, 8 * chain_count], length, atol=1e-5)

    moved = intact.rotate_frames(rng).scatter_frames(rng)
    scales = rng.uniform(0.9, 1.2, (FRAME_COUNT, 1, 3))  # each frame has its own box
    names = {number: str(rng.choice(["ASH", "XYZ", "GLY", "DA"])) for number in range(25)}
    ranks = rng.random(25)[[number for number, _, _ in intact.atoms]]
    order = np.lexsort([rng.random(len(ranks)), ranks])
    variants = {
        "rotated": (intact.rotate_frames(rng), ORTHORHOMBIC),
        "translated": (intact.scatter_frames(rng), TRICLINIC),
        "orthorhombic": (moved.wrap_atoms(ORTHORHOMBIC * scales), ORTHORHOMBIC * scales),
        "triclinic": (moved.wrap_atoms(TRICLINIC * scales), TRICLINIC * scales),
        "renamed": (moved.rename_residues(names).wrap_atoms(TRICLINIC), TRICLINIC),
        "reordered": (moved.select_atoms(order).wrap_atoms(TRICLINIC), TRICLINIC),
    }
    for label, variant in variants.items():
        found = compute_invariants(tmp_path, *variant)
        assert found.keys() == expected.keys(), label
        assert max(abs(found[key] - expected[key]).max() for key in found) < 3e-4, label


def test_the_minimum_image_is_exact_in_a_triclinic_box(rng):
    vectors = rng.uniform(-7, 7, (1, 500, 3))
    images = vectors[0, :, None] + np.array(list(product(range(-4, 5), repeat=3))) @ TRICLINIC
    found = vectors - find_image_shifts(vectors, TRICLINIC[None])
    expected = np.linalg.norm(images, axis=2).min(axis=1)
    np.testing.assert_allclose(np.linalg.norm(found[0], axis=1), expected)


@pytest.mark.parametrize("is_renumbered", [False, True])
@pytest.mark.parametrize("missing_count", [1, 3])
def test_a_chain_with_missing_residues_is_one_body(tmp_path, rng, missing_count, is_renumbered):
    chain = build_peptide(14, rng, noise=2 if is_renumbered else 20).rotate_frames(rng)
    chain = chain.select_atoms([*range(25), *range(25 + 5 * missing_count, 70)])
    if is_renumbered:
        chain = replace(
            chain, atoms=[(i // 5 + 1, r, a) for i, (_, r, a) in enumerate(chain.atoms)]
        )
    files = chain.scatter_frames(rng).wrap_atoms(TRICLINIC).write_files(tmp_path, TRICLINIC)
    (found,) = featurize(*files, "distances")
    np.testing.assert_allclose(found, chain.measure_distances(found), atol=1e-4)
    assert featurize(*files)[0].shape[1] == 2 * (14 - missing_count - 2)


@pytest.mark.parametrize("box", [ORTHORHOMBIC, TRICLINIC])
@pytest.mark.parametrize("partner", ["ligand", "peptide"])
def test_a_free_molecule_takes_the_minimum_image(tmp_path, rng, partner, box):
    protein = build_peptide(4, rng)
    free = {
        "ligand": build_small_molecule(5, "LIG", ["H1", "CA"]),
        "peptide": build_peptide(2, rng, first_number=101),
    }[partner]
    offsets = rng.uniform(-10, 10, (FRAME_COUNT, 1, 3))
    offsets[0] = protein.xyz[0, -1] + [0.17, 0, 0] - free.xyz[0, 0]  # a hydrogen bond
    system = protein + free.translate_atoms(offsets)
    (found,) = featurize(
        *system.wrap_atoms(box).write_files(tmp_path, box), {"distances": "name CA"}
    )
    np.testing.assert_allclose(found, system.measure_distances(found, box), atol=1e-4)


def build_complex_and_ligand(rng):
    ligand = build_small_molecule(17, "LIG", ["C1"])
    dimer = build_complex(2, rng).rotate_frames(rng).scatter_frames(rng)
    system = dimer + ligand.scatter_frames(rng)
    centroid = replace(ligand, atoms=[(0, "X", "X")], xyz=dimer.xyz.mean(axis=1, keepdims=True))
    separation = (system + centroid).measure_distances(["X0 X – LIG17 C1"], TRICLINIC)[:, 0]
    return system, dimer.measure_distances(["ALA1 N – ALA16 O"])[:, 0], separation


def test_a_function_gets_a_whole_complex_and_the_nearest_image_of_a_ligand(tmp_path, rng):
    system, length, separation = build_complex_and_ligand(rng)
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "def measure(t):\n"
        "    vectors = [t.xyz[:, 79] - t.xyz[:, 0], t.xyz[:, 80] - t.xyz[:, :80].mean(axis=1)]\n"
        "    return np.linalg.norm(vectors, axis=2).T\n"
    )
    files = system.wrap_atoms(TRICLINIC).write_files(tmp_path, TRICLINIC)
    (found,) = featurize(*files, {"function": f"{tmp_path}/mine.py:measure"})
    np.testing.assert_allclose(found, np.column_stack([length, separation]), atol=1e-4)


def test_a_written_structure_has_a_whole_complex(tmp_path, rng):
    system, length, separation = build_complex_and_ligand(rng)
    path, topology = system.wrap_atoms(TRICLINIC).write_files(tmp_path, TRICLINIC)
    write_structure(tmp_path / "frame.pdb", str(path), str(topology), 7)
    xyz = mdtraj.load(tmp_path / "frame.pdb").xyz[0]
    found = np.linalg.norm([xyz[79] - xyz[0], xyz[80] - xyz[:80].mean(axis=0)], axis=1)
    np.testing.assert_allclose(found, [length[7], separation[7]], atol=1e-3)


@pytest.mark.parametrize(
    ("cell", "space_group"),
    [([3.0, 3.5, 4.0], "P 21 21 21"), ([1.46, 3.0, 3.0], "P 1"), ([0.1, 0.1, 0.1], "P 1")],
)
def test_a_crystals_cell_is_no_simulation_box(tmp_path, rng, cell, space_group):
    """The second cell is shorter than a chain, which overlaps its own image."""
    ligand = build_small_molecule(17, "LIG", ["CA", "C1"]).translate_atoms([0, 2.6, 0])
    system, path = (
        build_complex(2, rng, 10) + replace(ligand, xyz=ligand.xyz[:10]),
        tmp_path / "a.pdb",
    )
    system.to_trajectory(np.diag(cell)).save_pdb(str(path))
    path.write_text(path.read_text().replace("P 1       ", space_group.ljust(10)))
    (found,) = featurize(path, features={"distances": "name CA"})
    np.testing.assert_allclose(found, system.measure_distances(found), atol=3e-4)


def test_a_cell_that_splits_bonds_is_a_simulation_box_whatever_its_space_group(tmp_path, rng):
    dimer, path = build_complex(2, rng, 10).rotate_frames(rng), tmp_path / "a.pdb"
    dimer.wrap_atoms(ORTHORHOMBIC).to_trajectory(ORTHORHOMBIC).save_pdb(str(path))
    path.write_text(path.read_text().replace("P 1       ", "P 21 21 21"))
    (found,) = featurize(path, features="distances")
    np.testing.assert_allclose(found, dimer.measure_distances(found), atol=3e-4)


def test_a_complex_that_also_touches_its_image_is_not_torn(tmp_path, rng):
    dimer = build_peptide(4, rng) + build_peptide(4, rng, 5).translate_atoms([1.9, 0, 0])
    (found,) = featurize(*dimer.write_files(tmp_path, np.diag([3.65, 4, 4])), "distances")
    np.testing.assert_allclose(found, dimer.measure_distances(found), atol=1e-4)
    assert any(re.match("Imaged as one body.*ALA4 . – ALA5", n) for n in found.attrs["notes"])
