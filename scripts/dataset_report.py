"""Derive a dataset's findings, and write its summary table and report."""

from pathlib import Path
from typing import TYPE_CHECKING

from slowmodes.analysis.findings import SummaryRow, build_summary_rows, derive_findings
from slowmodes.analysis.results import ModelAssessment
from slowmodes.data.metadata import DatasetMetadata
from slowmodes.export.summary import ExportSummary
from slowmodes.io.files import read_json, write_csv
from slowmodes.reporting.dataset_page import DatasetReport, write_dataset_page
from slowmodes.validation.results import MsmValidation, Verdict
from slowmodes.workflow.jobs import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with run_job(snakemake.log[0], subject=f"dataset {snakemake.wildcards.dataset}"):
    inputs, name = snakemake.input, snakemake.params.name
    metadata = DatasetMetadata.read(inputs.metadata)
    validation = MsmValidation.read(inputs.validation)
    assessments = {Path(p).parent.name: ModelAssessment.read(p) for p in inputs.assessments}
    verdicts = {model: Verdict(**fields) for model, fields in read_json(inputs.verdicts).items()}
    exports = {Path(p).parent.name: ExportSummary.read(p) for p in inputs.exports}
    findings = derive_findings(
        metadata, assessments, Path(inputs.validation).parent.name, validation
    )
    rows = (row._asdict() for row in build_summary_rows(findings, metadata))
    write_csv(snakemake.output.summary, SummaryRow._fields, rows)
    report = DatasetReport(
        name, metadata, findings, validation, verdicts, exports, **snakemake.params.settings
    )
    write_dataset_page(snakemake.output.page, report)
    print(f"\n{name}: {findings.conclusion}\nOpen {snakemake.output.page}\n")
