# This machine. The `slowmodes` command uses this profile unless it is given another.
cores: all
rerun-incomplete: true
