#!/usr/bin/env bash
# Install slowmodes into .venv at the pinned versions. Needs Python 3.11 or later; PYTHON names one.
set -euo pipefail
cd "$(dirname "$0")"
[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
.venv/bin/pip install --quiet --constraint envs/requirements.txt --editable ".[${1:-test}]"
