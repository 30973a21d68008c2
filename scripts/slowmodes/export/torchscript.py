"""TorchScript: of coordinates for PLUMED's PYTORCH_MODEL, and of positions for openmm-torch."""

import math
import warnings
from itertools import product

import numpy as np
import torch
from torch import nn

from slowmodes.export.collective_variable import Atoms, CollectiveVariable
from slowmodes.io.files import PathLike, write_atomically


class OfCoordinates(nn.Module):
    """The modes of `variable` as a function of its internal coordinates, computed in float64."""

    def __init__(self, variable: CollectiveVariable) -> None:
        super().__init__()
        self.inputs = nn.Buffer(torch.tensor(variable.inputs, dtype=torch.float64).T.contiguous())
        self.layers = nn.Sequential()
        for matrix in map(torch.tensor, variable.formula.layers):
            layer = nn.Linear(matrix.shape[1] - 1, len(matrix), device="meta")
            layer.weight = nn.Parameter(matrix[:, :-1].contiguous(), requires_grad=False)
            layer.bias = nn.Parameter(matrix[:, -1].contiguous(), requires_grad=False)
            self.layers.extend([*[nn.Tanh()] * bool(len(self.layers)), layer])

    def forward(self, coordinates: torch.Tensor) -> torch.Tensor:
        """Map `coordinates`, of shape (..., n_coordinates), to (..., n_modes) in the same dtype."""
        linear, offset, slope, cut, angular, frequency, phase = self.inputs.unbind()
        q = coordinates.to(self.inputs.dtype)
        amplitude, angle = q.index_select(-1, linear.long()), q.index_select(-1, angular.long())
        amplitude = offset + slope * torch.where(
            amplitude < cut, amplitude + 2 * math.pi, amplitude
        )
        return self.layers(amplitude * torch.cos(frequency * angle - phase)).to(coordinates.dtype)


class OfPositions(nn.Module):
    """The `mode`, from 1, of `variable` as a function of the positions of its `atoms`."""

    def __init__(self, variable: CollectiveVariable, atoms: Atoms, mode: int) -> None:
        super().__init__()
        used = [atom for walk in atoms.molecules for atom in walk]
        atoms = atoms.map_indices({atom: i for i, atom in enumerate(used)})
        self.model, self.mode, self.periodic = OfCoordinates(variable), mode - 1, atoms.periodic
        lengths = np.array([len(row) for row in atoms.measured])
        pairs, torsions = ([row for row in atoms.measured if len(row) == n] for n in (2, 4))
        self.used = nn.Buffer(torch.tensor(used))
        self.pairs = nn.Buffer(torch.tensor(pairs, dtype=torch.long).reshape(-1, 2))
        self.torsions = nn.Buffer(torch.tensor(torsions, dtype=torch.long).reshape(-1, 4))
        self.apart = nn.Buffer(torch.tensor(np.array(atoms.find_intermolecular())[lengths == 2]))
        self.order = nn.Buffer(torch.tensor(np.argsort(np.argsort(lengths, kind="stable"))))
        self.images = nn.Buffer(torch.tensor(list(product([-1, 0, 1], repeat=3))).double())

    def forward(self, positions: torch.Tensor, box: torch.Tensor | None = None) -> torch.Tensor:
        """Map all `positions`, (n_atoms, 3), and any `box`, (3, 3), both in nm, to a scalar."""
        x = positions[self.used].double()
        if box is not None and self.periodic:
            displacements = self._find_minimum_images(x[1:] - x[:-1], box.double())
            x = torch.cat([x[:1], x[:1] + displacements.cumsum(0)])
        pair_vectors = x[self.pairs[:, 1]] - x[self.pairs[:, 0]]
        distances = pair_vectors.norm(2, dim=1)
        if box is not None and self.periodic:
            nearest = self._find_minimum_images(pair_vectors, box.double())
            distances = torch.where(self.apart, nearest.norm(2, dim=1), distances)
        a, b, c = x[self.torsions].diff(dim=1).unbind(1)
        u, v = torch.cross(a, b, dim=1), torch.cross(b, c, dim=1)
        angles = torch.atan2(b.norm(2, dim=1) * (a * v).sum(1), (u * v).sum(1))
        return self.model(torch.cat([distances, angles])[self.order])[self.mode].to(positions.dtype)

    def _find_minimum_images(self, displacements: torch.Tensor, box: torch.Tensor) -> torch.Tensor:
        for axis in (2, 1, 0):
            displacements = (
                displacements
                - torch.round(displacements[:, axis, None] / box[axis, axis]) * box[axis]
            )
        offsets = self.images @ box
        lengths = (displacements.detach()[:, None] + offsets.detach()).norm(2, dim=2)
        return displacements + offsets[lengths.argmin(1)]


def write_script(path: PathLike, module: nn.Module) -> None:
    """Compile `module` to TorchScript, and write it atomically to `path`."""
    # torch deprecates TorchScript, but it is what PLUMED and openmm-torch load.
    with (
        write_atomically(path) as temporary_path,
        warnings.catch_warnings(action="ignore", category=DeprecationWarning),
    ):
        torch.jit.script(module.eval()).save(str(temporary_path))
