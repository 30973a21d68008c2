"""Variance decomposition, free energies, transition paths and conclusions."""
