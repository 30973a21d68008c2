import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from slowmodes import SlowmodesError
from slowmodes.io import mdshare

ANGLES = np.random.default_rng(0).uniform(-3, 3, (50, 2))
CONTENT = ANGLES.tobytes()
CHECKSUM = hashlib.md5(CONTENT).hexdigest()


class RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = {
            "/angles": CONTENT,
            "/corrupt": CONTENT[::-1],
            "/truncated": CONTENT[:100],
            "/oversized": CONTENT * 2,
        }.get(self.path)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(max(len(body), len(CONTENT))))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def server_url(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_with_the_right_checksum_is_written(server_url, tmp_path):
    mdshare.download_angles(tmp_path / "new/angles.npz", f"{server_url}/angles", CHECKSUM)
    assert [path.read_bytes() for path in (tmp_path / "new").iterdir()] == [CONTENT]


@pytest.mark.parametrize(
    ("resource", "message"),
    [
        ("missing", "cannot be downloaded.*404"),
        ("truncated", "cannot be downloaded"),
        ("oversized", "exceeds 1,000 bytes"),
        ("corrupt", "published checksum"),
    ],
)
def test_a_failed_download_writes_nothing(server_url, resource, message, tmp_path, monkeypatch):
    monkeypatch.setattr(mdshare, "MAX_DOWNLOAD_BYTES", 1000)
    with pytest.raises(SlowmodesError, match=f"{resource} .*{message}.*mdshare_file"):
        mdshare.download_angles(tmp_path / "angles.npz", f"{server_url}/{resource}", CHECKSUM)
    assert not list(tmp_path.iterdir())


def test_only_the_published_file_is_labelled_as_water(tmp_path, monkeypatch):
    path = tmp_path / mdshare.NAME
    np.savez(path, *[ANGLES + 0.01 * i for i in range(12)])
    torsions = mdshare.read_angles(path)
    assert "water" not in torsions.label
    np.testing.assert_allclose(torsions.replicas[10], ANGLES + 0.1, atol=1e-6)
    monkeypatch.setattr(mdshare, "MD5", hashlib.md5(path.read_bytes()).hexdigest())
    assert "explicit water" in mdshare.read_angles(path).label


@pytest.mark.parametrize(
    "saved", [ANGLES, ANGLES % (2 * np.pi), ANGLES[None], ANGLES.astype(">f4")]
)
def test_other_ways_to_save_the_same_angles(tmp_path, saved):
    np.save(tmp_path / "a.npy", saved)
    np.testing.assert_allclose(
        mdshare.read_angles(tmp_path / "a.npy").replicas, [ANGLES], atol=1e-6
    )


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (np.degrees(ANGLES), "degrees"),
        (ANGLES.T, r"shape \(2, 50\)"),
        (np.where(np.arange(50)[:, None] == 7, np.nan, ANGLES), "frame 7"),
        (np.array([{"a": 1}]), "never opened"),
    ],
)
@pytest.mark.parametrize(("name", "save"), [("bad.npy", np.save), ("bad.npz", np.savez)])
def test_bad_angles_are_rejected(tmp_path, saved, message, name, save):
    save(tmp_path / name, saved)
    with pytest.raises(SlowmodesError, match=f"{name}.*{message}"):
        mdshare.read_angles(tmp_path / name)


def test_a_file_over_the_size_limit_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(mdshare, "MAX_BYTES", 10_000)
    np.savez_compressed(tmp_path / "big.npz", np.zeros((10_000, 2)))
    with pytest.raises(SlowmodesError, match="the limit is"):
        mdshare.read_angles(tmp_path / "big.npz")
