rule train:
    input:
        **DATASET_FILES,
    output:
        model="results/{dataset}/{model}/model.npz",
        modes="results/{dataset}/{model}/modes.npz",
    log:
        "results/logs/{dataset}/{model}.log",
    benchmark:
        "results/logs/{dataset}/{model}.benchmark.tsv"
    wildcard_constraints:
        model="|".join(MODELS),
    conda:
        lambda wildcards: get_environment(count_training_gpus(wildcards))
    resources:
        gpu=count_training_gpus,
        mem_mb=get_memory_mb,
        runtime=get_runtime_minutes,
    params:
        settings=get_model_settings,
        code=compute_code_digest("train", MODEL_MODULES),
        # A function of resources is not recorded, so another device makes no model stale.
        device=lambda wildcards, resources: select_device(),
    script:
        "../../scripts/train.py"
