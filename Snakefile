from snakemake.utils import min_version

min_version("9.27")


configfile: Path(workflow.basedir, "config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/provenance.smk"
include: "workflow/rules/resources.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/featurize.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/dpa.smk"
include: "workflow/rules/metadynamics.smk"
include: "workflow/rules/datasets.smk"


rule paper:
    """Every figure and claim of Chen, Sidky and Ferguson (2019)."""
    default_target: not DATASETS
    input:
        expand("results/figures/{figure}.{kind}", figure=FIGURES, kind=["pdf", "png"]),
        "results/claims.csv",
        "results/report.html",
        HEALTH,
        TIMED_JOB,


rule datasets:
    """A report for each dataset in the config, or its modes by a stored model."""
    default_target: bool(DATASETS)
    input:
        [
            f"results/{name}/{'report.html' if name in TRAINED else 'modes.npz'}"
            for name in DATASETS
        ],


rule studies:
    """The paper's theory put to the test, and where a TAE fails."""
    input:
        rules.studies_report.output,


rule dpa:
    """Leban (2025): distributional principal autoencoders."""
    input:
        rules.dpa_report.output,


rule metadynamics:
    """Alanine dipeptide biased along the SRV's mode and along the misled TAE's."""
    input:
        rules.metadynamics_report.output,


rule trajectory:
    """The simulation and its torsions."""
    input:
        TORSIONS.values(),
        HEALTH,
        TIMED_JOB,


rule archive:
    """The trajectory in the small, checksummed form that md=archive reads."""
    input:
        f"{MD}/archive",
        TIMED_JOB,


rule status:
    """How far each simulation is. Safe to run beside the workflow."""
    log:
        "results/logs/status.log",
    localrule: True
    conda:
        get_environment()
    script:
        "scripts/status.py"
