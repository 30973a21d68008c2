"""Write a trajectory in the archive's form, with the checkpoints that continue it."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.io.archive import add_to_archive, write_archive, write_checkpoints
from slowmodes.io.torsions import Torsions
from slowmodes.simulation.plan import open_replicas
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0]):
    torsions = Torsions.read(snakemake.input.angles, snakemake.input.source)
    earlier = Path(snakemake.input.earlier[0]).parent if snakemake.input.earlier else None
    if earlier:
        torsions = add_to_archive(earlier, torsions)
    write_archive(snakemake.output[0], torsions)
    if run := snakemake.params.run:
        stores = open_replicas(run["directory"], range(run["replicas"]))
        write_checkpoints(snakemake.output[0], torsions, run["seed"], stores, earlier)
    print(f"\n{snakemake.output[0]} holds {torsions.label}.\n")
