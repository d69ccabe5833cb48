"""Small files of every format, written by libraries other than ITK.

Voxel (x, y, z) of each 6 x 5 (x 4) image holds x + 10y + 100z.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import tifffile
from PIL import Image

RAMP = np.fromfunction(lambda z, y, x: x + 10 * y + 100 * z, (4, 5, 6)).astype(np.int16)


def write_series(
    folder: Path, heights: Sequence[float], number: int = 1, shear: float = 0.0
) -> None:
    """CT slices whose names and instance numbers run against their positions."""
    folder.mkdir(exist_ok=True)
    for z, height in enumerate(heights):
        image = pydicom.Dataset()
        image.SOPClassUID = pydicom.uid.CTImageStorage
        image.SOPInstanceUID = f"2.25.{number}{z}"
        image.SeriesInstanceUID = f"2.25.{number}"
        image.Modality = "CT"
        image.InstanceNumber = len(heights) - z
        image.ImagePositionPatient = [-10, 20 + shear * z, height]
        image.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        image.PixelSpacing = [0.75, 0.5]
        image.WindowCenter, image.WindowWidth = 40, 400
        slope = 0.5 if z == 2 else 1
        image.RescaleSlope, image.RescaleIntercept = slope, -1024
        stored = ((RAMP[z] + 1024) / slope).astype(np.uint16)
        image.set_pixel_data(stored, "MONOCHROME2", 12, generate_instance_uid=False)
        image.save_as(folder / f"{number}-{9 - z}", enforce_file_format=True)
    (folder / "notes.txt").write_text("Not an image.")


def write_nifti(folder: Path) -> None:
    # In LPS: x runs posterior, y runs to the patient's right, and the origin is 10, -20, 30.
    affine = np.array([[0, 0.75, 0, -10], [-0.5, 0, 0, 20], [0, 0, 2, 30], [0, 0, 0, 1]])
    for name, values in {
        "turned.nii.gz": RAMP.T,
        "turned.nii": RAMP.T,
        "times.nii.gz": np.stack([RAMP.T, RAMP.T + 1000], axis=-1),
        "wide labels.nii": RAMP.T.astype(np.int64),
    }.items():
        nibabel.Nifti1Image(values, affine, dtype=values.dtype).to_filename(folder / name)


def write_files(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    write_nifti(folder)
    write_series(folder / "series", [5, 7, 9, 11])
    write_series(folder / "missing slice", [5, 7, 11, 13])
    write_series(folder / "tilted", [5, 7, 9, 11], shear=0.6)
    write_series(folder / "two series", [5, 7, 9, 11])
    write_series(folder / "two series", [0, 3], number=2)

    compressed = pydicom.dcmread(folder / "series/1-9")
    compressed.set_pixel_data(np.tile(RAMP[0].astype(np.uint16), (9, 9)), "MONOCHROME2", 12)
    compressed.compress(pydicom.uid.RLELossless)
    compressed.save_as(folder / "compressed.dcm")

    grey = RAMP[0].astype(np.uint8)
    colour = Image.fromarray(np.stack([grey, grey + 100, grey + 200], axis=-1))
    Image.fromarray(grey).save(folder / "grey.png", dpi=(72, 72))
    colour.save(folder / "colour.png")
    colour.save(folder / "colour.jpg", quality=100, subsampling=0, dpi=(72, 72))
    tifffile.imwrite(folder / "stack.tif", RAMP.astype(np.uint16), photometric="minisblack")
