# The worked example: bias alanine dipeptide along what the SRV and the misled TAE learned.
ARMS = ["srv", "tae", "unbiased"]
METADYNAMICS_FIGURES = "slowmodes.experiments.metadynamics.figures"


rule metadynamics_run:
    input:
        unpack(get_arm_inputs),
        source=get_torsion_files(METADYNAMICS_MD)["source"],
    output:
        table="results/studies/metadynamics/{arm}.csv",
        result="results/studies/metadynamics/{arm}.json",
    log:
        "results/logs/studies/metadynamics/{arm}.log",
    benchmark:
        "results/logs/studies/metadynamics/{arm}.benchmark.tsv"
    wildcard_constraints:
        arm="|".join(ARMS),
    conda:
        lambda wildcards: get_environment(count_metadynamics_gpus(wildcards))
    resources:
        gpu=count_metadynamics_gpus,
        mem_mb=2000,
        runtime=get_metadynamics_minutes,
    params:
        length=SETTINGS.metadynamics_length,
        ring=(SETTINGS.r0, SETTINGS.delta_r),
        seed=SETTINGS.md_seed,
        default_protocol=SETTINGS.protocols.fast.model_dump(mode="json"),
        code=compute_code_digest("metadynamics", MODEL_MODULES),
        device=lambda wildcards, resources: select_device() if resources.gpu else "cpu",
    script:
        "../../scripts/metadynamics.py"


rule compare_runs:
    input:
        **get_torsion_files(METADYNAMICS_MD),
        runs=expand("results/studies/metadynamics/{arm}.json", arm=ARMS),
    output:
        table="results/studies/metadynamics/comparison.csv",
        result="results/studies/metadynamics/comparison.json",
    log:
        "results/logs/studies/metadynamics/comparison.log",
    benchmark:
        "results/logs/studies/metadynamics/comparison.benchmark.tsv"
    localrule: True
    conda:
        get_environment()
    params:
        code=compute_code_digest("compare_runs"),
    script:
        "../../scripts/compare_runs.py"


use rule figure as metadynamics_figure with:
    input:
        study="results/studies/metadynamics/{figure}.json",
    output:
        "results/studies/metadynamics/{figure}.pdf",
        report(
            "results/studies/metadynamics/{figure}.png",
            caption="../report/study_figure.rst",
            category="Metadynamics",
        ),
    log:
        "results/logs/figures/metadynamics_{figure}.log",
    benchmark:
        "results/logs/figures/metadynamics_{figure}.benchmark.tsv"
    wildcard_constraints:
        figure="comparison",
    params:
        function=f"{METADYNAMICS_FIGURES}:plot_comparison",
        code=compute_code_digest("figure", [METADYNAMICS_FIGURES]),


use rule studies_report as metadynamics_report with:
    input:
        results=["results/studies/metadynamics/comparison.json"],
        figures=["results/studies/metadynamics/comparison.png"],
        templates=list_templates("metadynamics", "studies", "claims"),
    output:
        page=report(
            "results/studies/metadynamics/report.html",
            caption="../report/claims_report.rst",
            category="Metadynamics",
        ),
        claims=report(
            "results/studies/metadynamics/claims.csv",
            caption="../report/claims.rst",
            category="Metadynamics",
        ),
    log:
        "results/logs/studies/metadynamics/report.log",
    benchmark:
        "results/logs/studies/metadynamics/report.benchmark.tsv"
