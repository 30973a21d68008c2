# What each job asks for: GPUs, threads, memory, time and an environment.


# One job at a time has a local GPU. On a cluster the limit applies to each job, not to all.
resource_scopes:
    gpu="local",


if "gpu" not in workflow.global_resources:
    workflow.register_resource("gpu", 1)


def is_cluster_run():
    return workflow.non_local_exec or workflow.remote_exec


def count_gpus(wildcards=None):
    """How many GPUs a job that can use one asks for."""
    if SETTINGS.device != "auto":
        return int(SETTINGS.device == "gpu")
    return int(is_cluster_run() or has_gpu_driver())


def select_device(protocol=None):
    """The job's device. On a cluster, explicit water requires a GPU: a CPU takes months."""
    if not count_gpus():
        return "cpu"
    return (
        "gpu" if is_cluster_run() and protocol and protocol.water else SETTINGS.device
    )


def get_environment(gpu=False):
    return str(ROOT / "envs" / ("cuda.yaml" if gpu else "cpu.yaml"))


def get_accelerated_environment(wildcards):
    return get_environment(count_gpus())


def count_simulation_threads(protocol):
    return SETTINGS.md_threads if protocol.water and not count_gpus() else 1


def get_job_replicas(wildcards):
    """A time-limited job has no group, and runs every replica."""
    group = wildcards.get("group")
    return parse_replica_group(group) if group else list(range(PLAN.replicas))


def count_job_threads(wildcards):
    return count_simulation_threads(PROTOCOL) * len(get_job_replicas(wildcards))


def get_job_memory_mb(wildcards):
    return (1495 + 5 * SETTINGS.md_copies) * len(get_job_replicas(wildcards))


def get_job_minutes(wildcards):
    frames = int(wildcards.stop) - PLAN.get_start_frame(
        wildcards.group, int(wildcards.stop)
    )
    ns = (frames * PROTOCOL.frame_spacing + PROTOCOL.equilibration) / 1000
    ns *= len(parse_replica_group(wildcards.group)) * SETTINGS.relative_frame_cost
    return 10 + int(1440 * ns / SETTINGS.md_ns_per_day)


def sum_megabytes(files):
    """Snakemake evaluates a resource again once a missing input exists."""
    return sum(os.path.getsize(str(path)) for path in files) / 2**20


def get_memory_mb(wildcards, input, attempt):
    """For the jobs that hold their input in memory, in several float64 copies."""
    return attempt * (1500 + int(12 * sum_megabytes(input)))


def get_runtime_minutes(wildcards, input, attempt):
    return attempt * (10 + int(sum_megabytes(input) / 20))


def sum_torsion_megabytes(input):
    return sum_megabytes(path for path in input if path in TORSIONS.values())


def get_study_memory_mb(wildcards, input, attempt):
    return attempt * (
        1500 + SETTINGS.beltway_steps // 5000 + int(60 * sum_torsion_megabytes(input))
    )


def get_study_minutes(wildcards, input, attempt):
    return attempt * (
        20 + SETTINGS.beltway_steps // 1_000_000 + int(sum_torsion_megabytes(input))
    )


def get_dpa_minutes(wildcards, input, attempt):
    return get_study_minutes(wildcards, input, attempt) + attempt * SETTINGS.dpa_seeds


def list_upstream_inputs(wildcards, input):
    user_inputs = set(USER_INPUTS.get(wildcards.dataset, []))
    return [path for path in input if str(path) not in user_inputs]


def get_reading_memory_mb(wildcards, input, attempt):
    """A user's files are read in chunks; upstream results are loaded whole."""
    file_mb = sum_megabytes(FILES.get(wildcards.dataset, []))
    upstream = list_upstream_inputs(wildcards, input)
    return get_memory_mb(wildcards, upstream, attempt) + attempt * (
        500 + min(int(8 * file_mb), 14_000)
    )


def get_reading_minutes(wildcards, input, attempt):
    file_mb = sum_megabytes(FILES.get(wildcards.dataset, []))
    upstream = list_upstream_inputs(wildcards, input)
    minutes = get_runtime_minutes(wildcards, upstream, attempt)
    return minutes + attempt * int(file_mb / 200)


def count_training_gpus(wildcards):
    return count_gpus() if read_capabilities(wildcards.model).is_neural else 0


def count_metadynamics_gpus(wildcards):
    """Without water, 22 atoms run fastest on one core."""
    if METADYNAMICS_MD in ARCHIVES:
        provenance = archives.read_index(ARCHIVES[METADYNAMICS_MD])["provenance"]
        return count_gpus() if provenance.get("settings", {}).get("water", True) else 0
    return 0 if PROTOCOL and not PROTOCOL.water else count_gpus()


def get_metadynamics_minutes(wildcards):
    return 10 + int(1.44 * SETTINGS.metadynamics_length / SETTINGS.md_ns_per_day)
