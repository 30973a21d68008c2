"""Metadynamics along learned collective variables."""
