"""Geometry of a face-centred cubic lattice of solute copies in one periodic box of water."""

import itertools

import numpy as np

from slowmodes.config.protocol import CELL_COPIES

# In units of the cell length. Each site has 12 nearest neighbours, at 1/√2.
_CELL_SITES = np.array([[1, 1, 1], [1, 3, 3], [3, 1, 3], [3, 3, 1]]) / 4
_CELL_LENGTH_NM = 2.88  # neighbours start 2.04 nm apart, and the barostat brings them to 1.97 nm
_CELL_CUTOFFS = 2.14  # the minimum-image convention needs 2 after the barostat has compressed it


def compute_cell_length(cutoff_nm: float) -> float:
    """Compute the edge in nm of the cubic cell before equilibration, for `cutoff_nm`."""
    return max(_CELL_LENGTH_NM, _CELL_CUTOFFS * cutoff_nm)


def compute_lattice_shape(copies: int) -> tuple[int, int, int]:
    """Compute the number of cells along x, y and z: the factorization nearest to a cube.

    Parameters
    ----------
    copies
        Number of solutes, a multiple of `CELL_COPIES`.
    """
    cell_count = copies // CELL_COPIES
    divisors = [n for n in range(cell_count, 0, -1) if cell_count % n == 0]
    pairs = itertools.product(divisors, repeat=2)
    return min(
        ((x, y, cell_count // (x * y)) for x, y in pairs if cell_count % (x * y) == 0), key=sum
    )


def compute_cell_offsets(copies: int) -> np.ndarray:
    """Compute each cell's origin in cell lengths, shape (`copies` // 4, 3)."""
    return np.array(list(np.ndindex(compute_lattice_shape(copies))))


def compute_sites(copies: int) -> np.ndarray:
    """Compute each copy's lattice site in cell lengths, shape (`copies`, 3), cell by cell."""
    return (compute_cell_offsets(copies)[:, None] + _CELL_SITES).reshape(-1, 3)


def find_neighbour_pairs(copies: int) -> np.ndarray:
    """Find the distinct nearest-neighbour pairs among `copies`, as indices (n_pairs, 2)."""
    from scipy.spatial import KDTree

    tree = KDTree(compute_sites(copies), boxsize=compute_lattice_shape(copies))
    return tree.query_pairs(0.75, output_type="ndarray")


def compute_closest_approach(solutes: np.ndarray, box_lengths: np.ndarray) -> float:
    """Compute the smallest minimum-image distance in nm between atoms of different solutes.

    Parameters
    ----------
    solutes : shape (copies, n_atoms, 3)
        Coordinates in nm.
    box_lengths : shape (3,)
        Edges of the orthorhombic box in nm.
    """
    from scipy.spatial import KDTree

    atom_count = solutes.shape[1]
    # The second modulo maps the box length, which a tiny negative value rounds to, to 0.
    points = solutes.reshape(-1, 3) % box_lengths % box_lengths
    distances, indices = KDTree(points, boxsize=box_lengths).query(points, atom_count + 1)
    owners = np.arange(len(points)) // atom_count
    return float(distances[owners[indices] != owners[:, None]].min())
