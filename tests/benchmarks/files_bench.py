"""Times opening a 512 x 512 x 600 CT, and refusing bad files, with the memory that each takes.

files_bench.py PATH_OF_VOXCALIPER_CLI
"""

import gzip
import os
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import tifffile
from PIL import Image

PROGRAM = sys.argv[1]
SLICES = 600


def resident_mb(process: int) -> float:
    """With its children, which decode DICOM."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        lists = Path(f"/proc/{process}/task").glob("*/children")
        children = [int(word) for path in lists for word in path.read_text().split()]
        return pages * os.sysconf("SC_PAGESIZE") / 1e6 + sum(map(resident_mb, children))
    return 0


def measure(path: Path, should_open: bool) -> None:
    start = time.perf_counter()
    peak = 0.0
    with subprocess.Popen([PROGRAM, "info", path, "--quiet"], stderr=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, resident_mb(process.pid))
            time.sleep(0.002)
        seconds = time.perf_counter() - start
        cause = process.communicate()[1].decode().split('": ')[-1].strip()
    if process.returncode != (0 if should_open else 1):
        sys.exit(f"{path.name} gave status {process.returncode}: {cause}")
    print(f"| {path.name} | {seconds:.2f} s | {peak:.0f} MB | {cause} |", flush=True)


def write_series(folder: Path, shear: float) -> Path:
    folder.mkdir()
    y, x = np.ogrid[-256:256, -256:256]
    random = np.random.default_rng(1)
    for z in range(SLICES):
        image = pydicom.Dataset()
        image.SOPClassUID, image.Modality = pydicom.uid.CTImageStorage, "CT"
        image.SeriesInstanceUID = "2.25.1"
        image.ImagePositionPatient = [0, round(shear * z, 3), z]
        image.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        image.PixelSpacing = [0.7, 0.7]
        image.RescaleSlope, image.RescaleIntercept = 1, -1024
        values = 1050 * (x * x + y * y < 230**2) + random.integers(0, 30, (512, 512))
        image.set_pixel_data(values.astype(np.uint16), "MONOCHROME2", 16)
        image.save_as(folder / f"{z}.dcm", enforce_file_format=True)
    return folder


def boasting_files(folder: Path) -> Iterator[Path]:
    """Small files whose headers claim gigabytes, but no more than the limits."""
    folder.mkdir()
    nrrd = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2000 2000 2000\nencoding: {}\n\n"
    header = nibabel.Nifti1Header()
    header.set_data_shape((1500, 1500, 1000))
    small = Image.fromarray(np.random.default_rng(2).integers(0, 255, (300, 300), np.uint8))
    for ending in ("png", "jpg", "bmp"):
        small.save(folder / f"boast.{ending}")
    png, jpeg, bmp = ((folder / f"boast.{e}").read_bytes() for e in ("png", "jpg", "bmp"))
    size = b"IHDR" + struct.pack(">II", 60000, 60000) + png[24:29]
    for name, data in {
        "boast.nrrd": nrrd.format("raw").encode() + bytes(1000),
        "boast gzip.nrrd": nrrd.format("gzip").encode() + gzip.compress(os.urandom(9_000_000), 1),
        "boast.nii.gz": gzip.compress(header.binaryblock + bytes(1000)),
        "boast.png": png[:12] + size + struct.pack(">I", zlib.crc32(size)) + png[33:],
        "boast.jpg": jpeg.replace(struct.pack(">HH", 300, 300), struct.pack(">HH", 60000, 60000)),
        "boast.bmp": bmp[:18] + struct.pack("<ii", 60000, 60000) + bmp[26:],
    }.items():
        (folder / name).write_bytes(data)
        yield folder / name
    tifffile.imwrite(folder / "boast.tif", np.asarray(small), compression="zlib", metadata=None)
    with tifffile.TiffFile(folder / "boast.tif", mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages.first.tags[tag].overwrite(60000)
    yield folder / "boast.tif"
    for name in ("MR_small.dcm", "MR_small_RLE.dcm", "MR_small_jp2klossless.dcm"):
        image = pydicom.dcmread(Path(pydicom.__file__).parent / "data/test_files" / name)
        image.Rows = image.Columns = 40000
        image.save_as(folder / name)
        yield folder / name
        (folder / name).unlink()


def main(folder: Path) -> None:
    print("| File | Time | Peak memory | Cause |\n|---|---|---|---|")
    Image.new("L", (2, 2)).save(folder / "idle.png")
    measure(folder / "idle.png", True)
    series = write_series(folder / "series", 0)
    measure(series, True)
    measure(write_series(folder / "tilted series", 0.2), True)
    for ending in ("nrrd", "nii", "nii.gz", "mha", "tif"):
        path = folder / f"ct.{ending}"
        subprocess.run([PROGRAM, "convert", series, "-o", path, "--quiet"], check=True)
        measure(path, True)
        os.truncate(path, path.stat().st_size * 99 // 100)
        measure(path.rename(folder / f"cut.{ending}"), False)
    os.truncate(series / "300.dcm", 400_000)
    measure(series.rename(folder / "cut series"), False)
    for path in boasting_files(folder / "boasts"):
        measure(path, False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
