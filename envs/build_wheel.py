"""A build hook that puts the workflow inside the wheel's library, under _workflow."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PARTS = (
    *("Snakefile", "config.yaml", "envs/*.yaml", "scripts/*.py", "workflow"),
    *("results/reference/*trajectory/*.npy", "results/reference/*trajectory/*.json"),
)


class PackWorkflow(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # it runs the checkout's own workflow
            return
        for path in (path for part in PARTS for path in Path(self.root).glob(part)):
            inside = path.relative_to(self.root).as_posix()
            build_data["force_include"][str(path)] = f"slowmodes/_workflow/{inside}"
