"""mdshare's explicit-water runs (Nüske et al. 2017; Wehmeyer and Noé 2018; CC BY 4.0)."""

import hashlib
import io
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from slowmodes.errors import SlowmodesError
from slowmodes.io.files import PathLike, write_atomically
from slowmodes.io.torsions import Torsions

NAME = "alanine-dipeptide-3x250ns-backbone-dihedrals.npz"
URL = f"http://ftp.imp.fu-berlin.de/pub/cmb-data/{NAME}"
MD5 = "3fa7c72ba512213a3860f9691602cdc7"
FRAME_SPACING = 1.0  # ps
MAX_BYTES = 2 * 10**9
MAX_DOWNLOAD_BYTES = 10**7


class _SizeLimitedFile(io.FileIO):
    def write(self, chunk: Any) -> int:
        if self.tell() + len(chunk) > MAX_DOWNLOAD_BYTES:
            raise OSError(f"the response exceeds {MAX_DOWNLOAD_BYTES:,} bytes")
        return super().write(chunk)


def download_angles(path: PathLike, url: str = URL, md5: str = MD5) -> None:
    """Download `url`, and write it atomically to `path` if its MD5 checksum is `md5`."""
    import pooch

    def download_file(source: str, destination: str, _: object) -> None:
        with _SizeLimitedFile(destination, "w") as stream:
            pooch.HTTPDownloader(timeout=60, chunk_size=1 << 16)(source, stream, None)

    remedy = "Try again, or fetch it another way and set mdshare_file to the copy."
    with tempfile.TemporaryDirectory() as directory:
        try:
            verified = pooch.retrieve(url, f"md5:{md5}", NAME, directory, downloader=download_file)
        except OSError as error:  # includes every exception of requests
            raise SlowmodesError(f"{url} cannot be downloaded ({error}). {remedy}") from None
        except ValueError:
            raise SlowmodesError(
                f"{url} does not have the published checksum, MD5 {md5}. {remedy}"
            ) from None
        with write_atomically(path) as temporary_path:
            shutil.copyfile(verified, temporary_path)


def read_angles(path: PathLike) -> Torsions:
    """Read each (n_frames, 2) array of φ and ψ, in radians, from the NPZ or NPY file `path`.

    Only mdshare's own file, identified by its checksum, is labelled as explicit water.
    """
    replicas = [_validate_angles(path, angles) for angles in _load_arrays(Path(path))]
    if not replicas:
        raise SlowmodesError(f"{path} holds no arrays. Save (frames, 2) arrays of φ and ψ in it.")
    with Path(path).open("rb") as stream:
        md5 = hashlib.file_digest(stream, "md5").hexdigest()
    if md5 == MD5:
        origin = "mdshare, explicit water (ff99SB-ILDN + TIP3P, 300 K)"
        credit = {"credit": "Nüske et al. 2017; Wehmeyer and Noé 2018; CC BY 4.0"}
    else:
        origin, credit = f"file {Path(path).name}, protocol not recorded, read as 1 ps a frame", {}
    return Torsions(
        replicas, FRAME_SPACING, origin, {"file": Path(path).name, "md5": md5, **credit}
    )


def _load_arrays(path: Path) -> list[np.ndarray]:
    try:
        stored = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(stored, np.ndarray):
            _check_size(path, stored.nbytes)
            return list(stored) if stored.ndim == 3 else [stored]
        with stored:
            _check_size(path, sum(member.file_size for member in stored.zip.infolist()))
            return [np.asarray(stored[name]) for name in stored.files]
    except SlowmodesError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        raise SlowmodesError(
            f"{path} is not a complete NPY or NPZ file of numbers, and pickled objects are never "
            "opened. Save (frames, 2) arrays of φ and ψ with numpy.save or numpy.savez."
        ) from None


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise SlowmodesError(
            f"{path} holds {size / 1e9:.1f} GB, and the limit is {MAX_BYTES / 1e9:g} GB. "
            "Keep fewer frames."
        )


def _validate_angles(path: PathLike, angles: np.ndarray) -> np.ndarray:
    if angles.ndim != 2 or angles.shape[1] != 2 or not len(angles) or angles.dtype.kind not in "fi":
        raise SlowmodesError(
            f"{path} holds an array of shape {angles.shape} and type {angles.dtype}. "
            "Save (frames, 2) arrays of φ and ψ, and nothing else."
        )
    if not np.isfinite(angles).all():
        frame = np.argwhere(~np.isfinite(angles))[0, 0]
        raise SlowmodesError(f"{path} has no finite angle at frame {frame}. Split the run there.")
    if abs(angles).max() > 2 * np.pi + 1e-3:
        raise SlowmodesError(
            f"{path} holds angles up to {abs(angles).max():.0f}, which look like degrees. "
            "Convert them with numpy.radians."
        )
    wrap_counts = np.where(abs(angles) > np.float32(np.pi), np.sign(angles), 0)
    return (angles - 2 * np.pi * wrap_counts).astype(np.float32)
