# The stages after training. They take any dataset; only a user's has a report of its own.


rule validate_msm:
    input:
        **DATASET_FILES,
        msm="results/{dataset}/msm/model.npz",
    output:
        "results/{dataset}/msm/validation.json",
    log:
        "results/logs/{dataset}/validate_msm.log",
    benchmark:
        "results/logs/{dataset}/validate_msm.benchmark.tsv"
    conda:
        get_environment()
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime_minutes,
    params:
        code=compute_code_digest("validate_msm", MODEL_MODULES),
    script:
        "../../scripts/validate_msm.py"


rule verdicts:
    input:
        **DATASET_FILES,
        modes=select_model_files("modes.npz"),
    output:
        report(
            "results/{dataset}/verdicts.json",
            caption="../report/verdicts.rst",
            category="Datasets",
            subcategory="{dataset}",
        ),
    log:
        "results/logs/{dataset}/verdicts.log",
    benchmark:
        "results/logs/{dataset}/verdicts.benchmark.tsv"
    conda:
        get_environment()
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime_minutes,
    params:
        seed=SETTINGS.seed,
        code=compute_code_digest("verdicts"),
    script:
        "../../scripts/verdicts.py"


rule assess:
    input:
        **DATASET_FILES,
        model="results/{dataset}/{model}/model.npz",
        modes="results/{dataset}/{model}/modes.npz",
    output:
        assessment="results/{dataset}/{model}/assessment.json",
        structures=directory("results/{dataset}/{model}/structures"),
    log:
        "results/logs/{dataset}/assess_{model}.log",
    benchmark:
        "results/logs/{dataset}/assess_{model}.benchmark.tsv"
    conda:
        get_environment()
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime_minutes,
    params:
        code=compute_code_digest("assess", MODEL_MODULES),
    script:
        "../../scripts/assess.py"


rule export:
    """Write the exports; or, where a column's unit is unknown, only the reason."""
    input:
        **DATASET_FILES,
        model="results/{dataset}/{model}/model.npz",
    output:
        "results/{dataset}/{model}/export.json",
    log:
        "results/logs/{dataset}/export_{model}.log",
    benchmark:
        "results/logs/{dataset}/export_{model}.benchmark.tsv"
    conda:
        get_environment()
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime_minutes,
    params:
        label_prefix=get_label_prefix,
        code=compute_code_digest("export_model", MODEL_MODULES),
    script:
        "../../scripts/export_model.py"


# For these files as explicit targets, where an unknown unit is an error.
use rule export as export_files with:
    output:
        "results/{dataset}/{model}/model.pt",
        "results/{dataset}/{model}/plumed.dat",


rule dataset_report:
    input:
        metadata=DATASET_FILES["metadata"],
        assessments=select_model_files("assessment.json"),
        exports=get_export_summaries,
        validation="results/{dataset}/msm/validation.json",
        verdicts="results/{dataset}/verdicts.json",
        templates=list_templates("dataset"),
    output:
        page=report(
            "results/{dataset}/report.html",
            caption="../report/dataset_report.rst",
            category="Datasets",
            subcategory="{dataset}",
        ),
        summary=report(
            "results/{dataset}/summary.csv",
            caption="../report/dataset_summary.rst",
            category="Datasets",
            subcategory="{dataset}",
        ),
    log:
        "results/logs/{dataset}/report.log",
    benchmark:
        "results/logs/{dataset}/report.benchmark.tsv"
    wildcard_constraints:
        dataset=build_alternation(TRAINED),
    localrule: True
    conda:
        get_environment()
    params:
        name=lambda wildcards: NAMES[wildcards.dataset],
        settings=SETTINGS.model_dump(include={"seed", "hidden"}),
        code=compute_code_digest("dataset_report"),
    script:
        "../../scripts/dataset_report.py"


rule apply_model:
    input:
        lambda wildcards: DATASETS[wildcards.dataset].model,
        lambda wildcards: USER_INPUTS[wildcards.dataset],
    output:
        "results/{dataset}/modes.npz",
    log:
        "results/logs/{dataset}/apply.log",
    benchmark:
        "results/logs/{dataset}/apply.benchmark.tsv"
    wildcard_constraints:
        dataset=build_alternation(set(DATASETS) - set(TRAINED)),
    conda:
        get_environment()
    resources:
        mem_mb=get_reading_memory_mb,
        runtime=get_reading_minutes,
    params:
        settings=lambda wildcards: dump_reading_settings(DATASETS[wildcards.dataset]),
        files=lambda wildcards: STAMPS[wildcards.dataset],
        code=compute_code_digest("apply_model", MODEL_MODULES),
    script:
        "../../scripts/apply_model.py"
