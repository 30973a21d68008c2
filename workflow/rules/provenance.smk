# Keeps the record of what made each result in results/, and removes the reports of stale results.
from snakemake.io import is_flagged
from snakemake.persistence import MetadataRecord, ParamsChange
from snakemake.persistence.file import FilePersistence


class ResultsPersistence(FilePersistence):
    """Snakemake's record of each output's parameters and inputs, with a copy in results/.

    The copy takes precedence, so results/ can be moved without .snakemake/. Snakemake has no
    setting for this: its database backend would store the locks there too.
    """

    directory = os.path.abspath("results/logs/.provenance")

    def _read_record(self, key):
        if os.path.isdir(self.directory) and (
            fields := self._io_read(self.directory, key)
        ):
            return MetadataRecord.model_validate(fields)
        return super()._read_record(key)

    def _write_record(self, key, record):
        try:
            os.makedirs(self.directory, exist_ok=True)
            self._io_write(self.directory, dict(record.items()), key, mode=0o664)
            super()._write_record(key, record)
        except OSError as error:
            message = describe_storage_error(error, self.directory)
            raise WorkflowError(message or str(error)) from None

    def _delete_record(self, key):
        is_deleted = os.path.isdir(self.directory) and self._io_delete(
            self.directory, key
        )
        return super()._delete_record(key) or is_deleted

    def _input(self, job):
        """Without the location of the checkout and the working directory, which may move."""
        roots = sorted([f"{ROOT}/", f"{os.getcwd()}/"], key=len, reverse=True)
        paths = map(str, super()._input(job))
        return sorted(p.removeprefix(roots[0]).removeprefix(roots[1]) for p in paths)

    def started(self, job, external_jobid=None):
        """A job that is killed after writing must not keep the previous run's record."""
        for path in job.output:
            self._delete_record(self._get_key(path))
        super().started(job, external_jobid)

    def has_metadata(self, job):
        return self._requires_record(job) or super().has_metadata(job)

    def params_changed(self, job, file=None):
        if self._requires_record(job) and not super().has_metadata(job):
            return ParamsChange(only_old={"not recorded"}, files=set(job.output))
        return super().params_changed(job, file)

    def _requires_record(self, job):
        """An analysis whose settings are unknown is stale. A simulation is kept."""
        return "code" in job.rule.params.keys() and job.rule.name != "metadynamics_run"


sys.modules["snakemake.workflow"].FilePersistence = ResultsPersistence


def remove_stale_reports():
    """Snakemake deletes an output only when its job starts, which an earlier failure prevents."""
    for job in workflow.dag.needrun_jobs():
        for path in job.output:
            if is_flagged(path, "report"):
                Path(path).unlink(missing_ok=True)


onstart:
    try:
        check_writable(Path("results"))
    except ValueError as error:
        raise WorkflowError(str(error)) from None
    if not workflow.touch:
        remove_stale_reports()
