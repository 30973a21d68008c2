if PLAN:

    rule simulated_torsions:
        input:
            SIMULATED,
        output:
            **TORSIONS,
        log:
            f"results/logs/torsions_{SETTINGS.md}.log",
        # A cluster job would parse the workflow again, and expect the next time-limited job.
        localrule: TIMED
        conda:
            get_environment()
        resources:
            mem_mb=1000 + PLAN.replicas * PLAN.frames * SETTINGS.md_copies // 20_000,
        params:
            run=lambda wildcards, input: get_marker_run(input[0]),
            name=SETTINGS.md,
            replicas=PLAN.replicas,
            frames=PLAN.frames,
            timed=TIMED,
            code=compute_code_digest("simulated_torsions"),
        script:
            "../../scripts/simulated_torsions.py"


rule stored_torsions:
    input:
        get_stored_run_files,
    output:
        **get_torsion_files("{md}"),
    log:
        "results/logs/torsions_{md}.log",
    wildcard_constraints:
        md=build_alternation([*ARCHIVES, "mdshare"]),
    conda:
        get_environment()
    resources:
        mem_mb=get_memory_mb,
    params:
        length=SETTINGS.md_length,
        code=compute_code_digest("stored_torsions"),
    script:
        "../../scripts/stored_torsions.py"


rule featurize:
    input:
        unpack(lambda wildcards: SPECS[wildcards.dataset].inputs),
        lambda wildcards: USER_INPUTS.get(wildcards.dataset, []),
    output:
        **DATASET_FILES,
    log:
        "results/logs/{dataset}/featurize.log",
    benchmark:
        "results/logs/{dataset}/featurize.benchmark.tsv"
    conda:
        get_environment()
    threads: lambda wildcards: SPECS[wildcards.dataset].thread_count
    resources:
        mem_mb=get_reading_memory_mb,
        runtime=get_reading_minutes,
    params:
        source=lambda wildcards: SPECS[wildcards.dataset].source,
        settings=lambda wildcards: SPECS[wildcards.dataset].settings,
        # Covers the files that cannot be declared, and one replaced by an older file.
        files=lambda wildcards: STAMPS.get(wildcards.dataset),
        code=lambda wildcards: SOURCE_DIGESTS[SPECS[wildcards.dataset].source],
    script:
        "../../scripts/featurize.py"
