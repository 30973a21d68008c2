"""Models in the tools that run simulations: PLUMED, OpenMM and TorchScript."""
