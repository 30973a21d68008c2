# The module, datasets and settings of each study of distributional principal autoencoders.
DPA_STUDIES = {
    "geometry": StudySpec("leban2025.geometry"),
    "dimension": StudySpec("leban2025.dimension"),
    "paths": StudySpec("leban2025.paths", settings=["dpa_seeds"]),
    "lagged": StudySpec("leban2025.lagged", ["beltway", "ala2_eq18"]),
}
DPA_FIGURES = "slowmodes.experiments.leban2025.figures"


use rule study as dpa_study with:
    input:
        unpack(lambda wildcards: DPA_STUDIES[wildcards.study].get_inputs()),
    output:
        table="results/dpa/{study}.csv",
        result="results/dpa/{study}.json",
    log:
        "results/logs/dpa/{study}.log",
    benchmark:
        "results/logs/dpa/{study}.benchmark.tsv"
    wildcard_constraints:
        study="|".join(DPA_STUDIES),
    conda:
        get_environment()
    resources:
        gpu=0,
        mem_mb=get_study_memory_mb,
        runtime=get_dpa_minutes,
    params:
        settings=lambda wildcards: DPA_STUDIES[wildcards.study].get_settings(),
        module=lambda wildcards: DPA_STUDIES[wildcards.study].get_module(),
        code=lambda wildcards: DPA_STUDIES[wildcards.study].compute_digest(),
        # These networks take thousands of small steps, which a GPU does not speed up.
        device="cpu",


use rule figure as dpa_figure with:
    input:
        study="results/dpa/{figure}.json",
    output:
        "results/dpa/{figure}.pdf",
        report(
            "results/dpa/{figure}.png",
            caption="../report/study_figure.rst",
            category="DPA",
        ),
    log:
        "results/logs/figures/dpa_{figure}.log",
    benchmark:
        "results/logs/figures/dpa_{figure}.benchmark.tsv"
    wildcard_constraints:
        figure="|".join(DPA_STUDIES),
    params:
        function=lambda wildcards: f"{DPA_FIGURES}:plot_{wildcards.figure}",
        code=compute_code_digest("figure", [DPA_FIGURES]),


use rule studies_report as dpa_report with:
    input:
        results=expand("results/dpa/{study}.json", study=DPA_STUDIES),
        figures=expand("results/dpa/{study}.png", study=DPA_STUDIES),
        templates=list_templates("dpa", "studies", "claims"),
    output:
        page=report(
            "results/dpa/report.html",
            caption="../report/claims_report.rst",
            category="DPA",
        ),
        claims=report(
            "results/dpa/claims.csv", caption="../report/claims.rst", category="DPA"
        ),
    log:
        "results/logs/dpa/report.log",
    benchmark:
        "results/logs/dpa/report.benchmark.tsv"
