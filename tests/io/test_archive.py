import json
import shutil

import numpy as np
import pytest

from helpers import ROOT
from slowmodes import SlowmodesError
from slowmodes.config.protocol import Protocol
from slowmodes.io import archive
from slowmodes.io.torsions import Torsions

SHIPPED = ROOT / "results/reference/implicit_trajectory"


def test_angles_come_back_within_the_stated_precision(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "FRAMES_PER_FILE", 100)
    angles = np.random.default_rng(0).uniform(-np.pi, np.pi, (1150, 2)).astype(np.float32)
    angles[0] = np.pi, -np.pi
    archive.write_archive(tmp_path, Torsions([angles, angles[:7]], 2.0, "origin", {"seed": 3}))
    found = archive.read_archive(tmp_path)
    assert [len(replica) for replica in found.replicas] == [1150, 7]
    assert abs(np.angle(np.exp(1j * (found.replicas[0] - angles)))).max() < 5e-5
    assert (found.label, found.provenance["seed"]) == ("origin, 2.314 ns in 2 runs", 3)


def test_the_shipped_archive_is_the_implicit_protocol_at_the_papers_size(protocols):
    shipped = archive.read_archive(SHIPPED)
    assert sum(map(len, shipped.replicas)) == 1_000_000
    assert Protocol.from_stored(shipped.provenance["settings"]) == protocols.implicit
    assert "implicit solvent" in shipped.label
    assert max(path.stat().st_size for path in SHIPPED.iterdir()) < 5e6


def test_a_changed_byte_is_caught(tmp_path):
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    with (tmp_path / "replica_0_part_0.npy").open("r+b") as stream:
        stream.seek(1000)
        stream.write(b"changed")
    with pytest.raises(SlowmodesError, match="replica_0_part_0.npy .* checksum"):
        archive.read_archive(tmp_path)


def test_a_later_format_is_refused(tmp_path):
    index = archive.read_index(SHIPPED) | {"format_version": 99}
    (tmp_path / archive.INDEX).write_text(json.dumps(index))
    with pytest.raises(SlowmodesError, match="format version 99.*Upgrade"):
        archive.read_archive(tmp_path)
