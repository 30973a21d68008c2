FIGURE_PACKAGE = "slowmodes.experiments.chen2019.figures"
ALANINE_MAPS = {
    "alanine_measurements": "results/analysis/alanine.json",
    "maps": "results/analysis/alanine_maps.npz",
}
# Each figure's plotting function in FIGURE_PACKAGE, and the input file of each of its arguments.
FIGURES = {
    "fig01": ("networks:plot_tae_schematic", {}),
    "fig02": ("beltway:plot_potential", {}),
    "fig03": (
        "beltway:plot_exact_modes",
        {"spectrum": "results/analysis/beltway_spectrum.npz"},
    ),
    "fig04": (
        "beltway:plot_learned_modes",
        {
            "beltway_measurements": "results/analysis/beltway.json",
            "maps": "results/analysis/beltway_maps.npz",
        },
    ),
    "fig05": ("networks:plot_srv_schematic", {}),
    "fig06": ("molecule:plot_alanine_dipeptide", {}),
    "fig07": (
        "alanine:plot_ring_features",
        {"angles": TORSIONS["angles"], **get_dataset_files("ala2_eq18")},
    ),
    "fig08": ("alanine:plot_equation_18_modes", ALANINE_MAPS),
    "fig09": ("alanine:plot_equation_19_modes", ALANINE_MAPS),
    "msm_validation": (
        "alanine:plot_reference_msm",
        {
            "validation": "results/ala2_torsions/msm/validation.json",
            "metadata": "results/ala2_torsions/dataset.json",
        },
    ),
}


rule figure:
    input:
        unpack(lambda wildcards: FIGURES[wildcards.figure][1]),
    output:
        "results/figures/{figure}.pdf",
        report(
            "results/figures/{figure}.png",
            caption="../report/paper_figure.rst",
            category="Paper",
        ),
    log:
        "results/logs/figures/{figure}.log",
    benchmark:
        "results/logs/figures/{figure}.benchmark.tsv"
    wildcard_constraints:
        figure="|".join(FIGURES),
    localrule: True
    conda:
        get_environment()
    params:
        function=lambda wildcards: f"{FIGURE_PACKAGE}.{FIGURES[wildcards.figure][0]}",
        code=compute_code_digest("figure", [FIGURE_PACKAGE]),
    script:
        "../../scripts/figure.py"


rule report:
    input:
        figures=expand("results/figures/{figure}.png", figure=FIGURES),
        claims="results/analysis/claims.json",
        beltway="results/analysis/beltway.json",
        alanine="results/analysis/alanine.json",
        timescales="results/analysis/timescales.json",
        validation="results/ala2_torsions/msm/validation.json",
        cost="results/analysis/cost.json",
        source=TORSIONS["source"],
        verdicts=expand("results/{dataset}/verdicts.json", dataset=["beltway", *RINGS]),
        templates=list_templates("report", "captions", "claims"),
    output:
        report(
            "results/report.html",
            caption="../report/claims_report.rst",
            category="Paper",
        ),
    log:
        "results/logs/report.log",
    benchmark:
        "results/logs/report.benchmark.tsv"
    localrule: True
    conda:
        get_environment()
    params:
        settings=SETTINGS.model_dump(
            include={"seed", "hidden", "r0", "delta_r", "msm_states", "md"}
        ),
        code=compute_code_digest("report"),
    script:
        "../../scripts/report.py"


if PLAN:

    rule health:
        input:
            SIMULATED,
            list_templates("health"),
        output:
            report(HEALTH[0], caption="../report/health.rst", category="Simulation"),
        log:
            f"results/logs/health_{SETTINGS.md}.log",
        benchmark:
            f"results/logs/health_{SETTINGS.md}.benchmark.tsv"
        localrule: True
        conda:
            get_environment()
        params:
            code=compute_code_digest("health"),
        script:
            "../../scripts/health.py"
