rule beltway_walk:
    output:
        "results/beltway/states.npz",
    log:
        "results/logs/beltway_walk.log",
    benchmark:
        "results/logs/beltway_walk.benchmark.tsv"
    conda:
        get_environment()
    resources:
        mem_mb=1000 + SETTINGS.beltway_steps // 50_000,
    params:
        steps=SETTINGS.beltway_steps,
        seed=SETTINGS.seed,
        code=compute_code_digest("beltway_walk"),
    script:
        "../../scripts/beltway_walk.py"


rule paper_cost:
    """A few picoseconds of the paper's protocol, timed."""
    output:
        "results/analysis/cost.json",
    log:
        "results/logs/paper_cost.log",
    benchmark:
        "results/logs/paper_cost.benchmark.tsv"
    conda:
        get_accelerated_environment
    threads: lambda wildcards: count_simulation_threads(SETTINGS.protocols.paper)
    resources:
        gpu=count_gpus,
    params:
        protocol=SETTINGS.protocols.paper.model_dump(),
        device=lambda wildcards, resources: select_device(),
    script:
        "../../scripts/paper_cost.py"


rule download_mdshare:
    output:
        f"results/md/mdshare/{mdshare.NAME}",
    log:
        "results/logs/download_mdshare.log",
    benchmark:
        "results/logs/download_mdshare.benchmark.tsv"
    localrule: True
    conda:
        get_environment()
    script:
        "../../scripts/download_mdshare.py"


rule pack_archive:
    input:
        **TORSIONS,
        earlier=list_archive_files(ARCHIVE) if PLAN and SETTINGS.archive_folder else [],
    output:
        directory(f"{MD}/archive"),
    log:
        "results/logs/pack_archive.log",
    benchmark:
        "results/logs/pack_archive.benchmark.tsv"
    conda:
        get_environment()
    params:
        run=PLAN
        and {
            "directory": PLAN.run,
            "replicas": PLAN.replicas,
            "seed": SETTINGS.md_seed,
        },
    script:
        "../../scripts/pack_archive.py"


if PLAN:
    SIMULATED = f"{PLAN.run}/jobs/all_{PLAN.replicas}_to_{PLAN.frames}.done"

    # Segments are no declared output, because Snakemake deletes those before a retry.
    rule simulate:
        input:
            lambda wildcards: PLAN.get_previous_job(
                wildcards.group, int(wildcards.stop)
            ),
        output:
            touch(PLAN.get_marker("{group}", "{stop}")),
        log:
            f"results/logs/simulate/{Path(PLAN.run).name}/{{group}}_to_{{stop}}.log",
        priority: 1
        conda:
            get_accelerated_environment
        threads: count_job_threads
        resources:
            gpu=count_gpus,
            mem_mb=get_job_memory_mb,
            runtime=get_job_minutes,
        params:
            protocol=PROTOCOL.model_dump(),
            run=lambda wildcards, output: get_marker_run(output[0]),
            replicas=get_job_replicas,
            frames=lambda wildcards: int(wildcards.get("stop", PLAN.frames)),
            copies=SETTINGS.md_copies,
            seed=SETTINGS.md_seed,
            archive=lambda wildcards: SETTINGS.archive_folder,
            time_limit=SETTINGS.md_time_limit or math.inf,
            goal={
                "origin": PROTOCOL.format_description(SETTINGS.md),
                "replicas": PLAN.replicas,
                "frames": PLAN.frames,
            },
            checkpoint_seconds=SETTINGS.md_checkpoint_interval,
            device=lambda wildcards: select_device(PROTOCOL),
        script:
            "../../scripts/simulate.py"

    use rule simulate as simulate_timed with:
        input:
            [],
        output:
            touch(f"{PLAN.run}/jobs/timed_{{invocation}}.done"),
        log:
            f"results/logs/simulate/{Path(PLAN.run).name}/timed_{{invocation}}.log",
        resources:
            gpu=count_gpus,
            mem_mb=get_job_memory_mb,
            runtime=10 + int((SETTINGS.md_time_limit or 0) / 60),

    if TIMED:
        (SIMULATED,) = TIMED_JOB
    # Once the run is complete this rule is left out, so nothing reaches the ones above.
    elif PLAN.get_last_jobs() or not os.path.exists(SIMULATED):

        rule simulated:
            input:
                PLAN.get_last_jobs(),
            output:
                touch(SIMULATED),
            localrule: True
