"""The OpenMM engine, segments, scheduling and diagnostics."""
