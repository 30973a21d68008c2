rule beltway_spectrum:
    output:
        "results/analysis/beltway_spectrum.npz",
    log:
        "results/logs/beltway_spectrum.log",
    benchmark:
        "results/logs/beltway_spectrum.benchmark.tsv"
    conda:
        get_environment()
    params:
        code=compute_code_digest("beltway_spectrum"),
    script:
        "../../scripts/beltway_spectrum.py"


rule beltway_spread:
    """The scatter between walks, from which the tolerances follow."""
    output:
        "results/analysis/beltway_spread.json",
    log:
        "results/logs/beltway_spread.log",
    benchmark:
        "results/logs/beltway_spread.benchmark.tsv"
    conda:
        get_environment()
    resources:
        mem_mb=1000 + SETTINGS.beltway_steps // 12_000,
        runtime=10 + SETTINGS.beltway_steps // 2_000_000,
    params:
        steps=SETTINGS.beltway_steps,
        lag=SETTINGS.beltway_lag,
        code=compute_code_digest("beltway_spread"),
    script:
        "../../scripts/beltway_spread.py"


rule measure_beltway:
    input:
        states="results/beltway/states.npz",
        spectrum="results/analysis/beltway_spectrum.npz",
        tae="results/beltway/tae/model.npz",
        srv="results/beltway/srv/model.npz",
    output:
        measurements="results/analysis/beltway.json",
        maps="results/analysis/beltway_maps.npz",
    log:
        "results/logs/measure_beltway.log",
    benchmark:
        "results/logs/measure_beltway.benchmark.tsv"
    conda:
        get_environment()
    resources:
        mem_mb=1500 + SETTINGS.beltway_steps // 8_000,
    params:
        code=compute_code_digest("measure_beltway", MODEL_MODULES),
    script:
        "../../scripts/measure_beltway.py"


rule measure_alanine:
    input:
        **TORSIONS,
        **{
            f"eq{equation}_{model}": f"results/{dataset}/{model}/modes.npz"
            for dataset, equation in RINGS.items()
            for model in NETWORKS
        },
        eq18="results/ala2_eq18/features.npz",
        eq19="results/ala2_eq19/features.npz",
        msm="results/ala2_torsions/msm/model.npz",
        msm_modes="results/ala2_torsions/msm/modes.npz",
    output:
        measurements="results/analysis/alanine.json",
        maps="results/analysis/alanine_maps.npz",
    log:
        "results/logs/measure_alanine.log",
    benchmark:
        "results/logs/measure_alanine.benchmark.tsv"
    conda:
        get_environment()
    resources:
        mem_mb=get_memory_mb,
    params:
        code=compute_code_digest("measure_alanine", MODEL_MODULES),
    script:
        "../../scripts/measure_alanine.py"


rule measure_timescales:
    input:
        **TORSIONS,
        features="results/ala2_torsions/features.npz",
        msm="results/ala2_torsions/msm/model.npz",
        comparisons=sorted(REFERENCE.glob(f"*_trajectory/{archives.INDEX}")),
    output:
        "results/analysis/timescales.json",
    log:
        "results/logs/measure_timescales.log",
    benchmark:
        "results/logs/measure_timescales.benchmark.tsv"
    conda:
        get_environment()
    resources:
        mem_mb=get_memory_mb,
    params:
        code=compute_code_digest("measure_timescales", MODEL_MODULES),
    script:
        "../../scripts/measure_timescales.py"


rule claims:
    input:
        beltway="results/analysis/beltway.json",
        spread="results/analysis/beltway_spread.json",
        alanine="results/analysis/alanine.json",
        timescales="results/analysis/timescales.json",
    output:
        table=report(
            "results/claims.csv", caption="../report/claims.rst", category="Paper"
        ),
        reasons="results/analysis/claims.json",
    log:
        "results/logs/claims.log",
    benchmark:
        "results/logs/claims.benchmark.tsv"
    localrule: True
    conda:
        get_environment()
    params:
        code=compute_code_digest("claims"),
    script:
        "../../scripts/claims.py"
