"""Read φ and ψ from an archive or from mdshare's file."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.io.archive import read_archive
from slowmodes.io.mdshare import read_angles
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    path = Path(snakemake.input[0])
    torsions = (
        read_angles(path) if snakemake.wildcards.md == "mdshare" else read_archive(path.parent)
    )
    torsions.truncate_to(snakemake.params.length).write(
        snakemake.output.angles, snakemake.output.source
    )
