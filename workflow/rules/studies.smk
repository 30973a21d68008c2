# The module, datasets and settings of each study of the paper's theory.
STUDIES = {
    "linear": StudySpec("chen2019.studies.linear"),
    "bound": StudySpec("chen2019.studies.bound", ["beltway"]),
    "modified": StudySpec("chen2019.studies.modified", ["beltway", *RINGS]),
    "vde": StudySpec("chen2019.studies.vde", ["beltway", "ala2_eq18"]),
    "failure": StudySpec("chen2019.studies.failure", ["beltway", "ala2_eq18"], ["r0"]),
    "several": StudySpec("chen2019.studies.multiple_modes"),
    "seeds": StudySpec(
        "chen2019.studies.seeds", ["beltway", "ala2_torsions", *RINGS], ["msm_states"]
    ),
    "verdicts": StudySpec("chen2019.studies.verdicts", ["beltway", *RINGS]),
}


rule study:
    input:
        unpack(lambda wildcards: STUDIES[wildcards.study].get_inputs()),
    output:
        table="results/studies/{study}.csv",
        result="results/studies/{study}.json",
    log:
        "results/logs/studies/{study}.log",
    benchmark:
        "results/logs/studies/{study}.benchmark.tsv"
    wildcard_constraints:
        study="|".join(STUDIES),
    conda:
        get_accelerated_environment
    resources:
        gpu=count_gpus,
        mem_mb=get_study_memory_mb,
        runtime=get_study_minutes,
    params:
        settings=lambda wildcards: STUDIES[wildcards.study].get_settings(),
        module=lambda wildcards: STUDIES[wildcards.study].get_module(),
        code=lambda wildcards: STUDIES[wildcards.study].compute_digest(),
        device=lambda wildcards, resources: select_device(),
    script:
        "../../scripts/study.py"


use rule figure as study_figure with:
    input:
        study="results/studies/{figure}.json",
    output:
        "results/studies/{figure}.pdf",
        report(
            "results/studies/{figure}.png",
            caption="../report/study_figure.rst",
            category="Studies",
        ),
    log:
        "results/logs/figures/study_{figure}.log",
    benchmark:
        "results/logs/figures/study_{figure}.benchmark.tsv"
    wildcard_constraints:
        figure="|".join(STUDIES),
    params:
        function=lambda wildcards: f"{FIGURE_PACKAGE}.studies:plot_{wildcards.figure}",
        code=compute_code_digest("figure", [f"{FIGURE_PACKAGE}.studies"]),


rule studies_report:
    input:
        results=expand("results/studies/{study}.json", study=STUDIES),
        figures=expand("results/studies/{study}.png", study=STUDIES),
        templates=list_templates("theory", "studies", "claims"),
    output:
        page=report(
            "results/studies/report.html",
            caption="../report/claims_report.rst",
            category="Studies",
        ),
        claims=report(
            "results/studies/claims.csv",
            caption="../report/claims.rst",
            category="Studies",
        ),
    log:
        "results/logs/studies/report.log",
    benchmark:
        "results/logs/studies/report.benchmark.tsv"
    localrule: True
    conda:
        get_environment()
    params:
        code=compute_code_digest("studies_report"),
    script:
        "../../scripts/studies_report.py"
