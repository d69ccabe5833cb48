"""Writes seeded inputs, and independent libraries' answers for them, into a folder."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from reference_dicom import write_dicom
from reference_files import write_files
from reference_instruments import write_instruments
from reference_masks import write_polygons
from reference_measures import Triple, write_measures, write_nrrd
from scipy import ndimage
from skimage.filters import threshold_otsu

# Size and spacing as x, y, z; the share of background.
DISTANCE_CASES: dict[str, tuple[tuple[int, int, int], Triple, float]] = {
    "odd volume": ((67, 45, 39), (0.7, 0.7, 2.5), 0.01),
    "three spacings": ((50, 70, 41), (0.31, 0.977, 1.837291), 0.002),
    "CT spacing": ((130, 140, 70), (0.976562, 0.976562, 2.0), 0.0002),
    "35 to 1": ((96, 80, 33), (0.2, 0.2, 7.0), 0.001),
    "1 to 35": ((40, 90, 50), (3.5, 0.1, 0.1), 0.001),
    "single row": ((3000, 1, 1), (0.5, 1.0, 1.0), 0.002),
    "single slice": ((301, 203, 1), (0.25, 0.4, 1.0), 0.001),
    "1200x1200": ((1200, 1200, 1), (1.0, 1.0, 1.0), 0.00001),
    "nearly isotropic": ((1500, 1300, 1), (1.0, 1.000001, 1.0), 0.00002),
    "65536x2": ((65536, 2, 1), (1.0, 1.0, 1.0), 0.00003),
    "2x65536": ((2, 65536, 1), (35.0, 1.0, 1.0), 0.00003),
}

# Size, spacing and sigma.
GAUSSIAN_CASES: dict[str, tuple[tuple[int, int, int], Triple, float]] = {
    "uneven volume": ((77, 70, 35), (0.5, 0.8, 2.0), 1.7),
    "picture": ((523, 131, 1), (1.0, 1.0, 1.0), 3.0),
    "wider than the image": ((9, 7, 5), (1.0, 1.0, 1.0), 12.0),
    "narrower than a slice": ((40, 33, 6), (0.2, 0.2, 7.0), 0.5),
    "widest": ((300, 290, 1), (1.0, 1.0, 1.0), 256.0),
    "single column": ((1, 200, 3), (1.0, 1.0, 1.0), 2.0),
    "several tiles": ((4301, 270, 1), (1.0, 1.0, 1.0), 1.0),
    "deep volume": ((70, 66, 270), (1.0, 1.0, 1.0), 1.0),
}


def write_locale(folder: Path) -> None:
    """A locale with a decimal comma, which a machine need not have installed."""
    folder.mkdir(exist_ok=True)
    letters = "".join(f"<U{code:04X}> /x{code:02x}\n" for code in range(128))
    (folder / "letters").write_text(
        f"<code_set_name> UTF-8\n<escape_char> /\nCHARMAP\n{letters}END CHARMAP\n"
    )
    (folder / "numbers").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    )
    # It complains of the categories that are left out, and writes them all the same.
    call = ["localedef", "-c", "-f", "./letters", "-i", "./numbers", "./comma.UTF-8"]
    subprocess.run(call, cwd=folder, capture_output=True, check=False)


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    random = np.random.default_rng(2024)
    for name, (size, spacing, share) in DISTANCE_CASES.items():
        mask = random.random(size[::-1]) >= share
        assert not mask.all(), "SciPy has no answer for a mask without background"
        inside = ndimage.distance_transform_edt(mask, sampling=spacing[::-1])
        write_nrrd(folder / f"{name} mask.nrrd", mask.astype(np.uint8), spacing)
        write_nrrd(folder / f"{name} distance.nrrd", inside, spacing)

    for name, (size, spacing, sigma) in GAUSSIAN_CASES.items():
        image = (1 + random.random(size[::-1])).astype(np.float32)
        widths = [sigma / step for step in spacing[::-1]]
        smoothed = ndimage.gaussian_filter(image.astype(np.float64), widths, mode="nearest")
        write_nrrd(folder / f"{name} input.nrrd", image, spacing)
        write_nrrd(folder / f"{name} smoothed.nrrd", smoothed, spacing)

    two_tissues = np.concatenate([random.normal(-100, 90, 30000), random.normal(260, 120, 12000)])
    scan = two_tissues.astype(np.int16).reshape(10, 60, 70)
    write_nrrd(folder / "two tissues.nrrd", scan, (1.0, 1.0, 1.0))

    shutil.rmtree(folder / "files", ignore_errors=True)
    (folder / "files").mkdir()
    write_files(folder / "files")
    write_dicom(folder / "files")
    shutil.rmtree(folder / "instruments", ignore_errors=True)
    (folder / "instruments").mkdir()
    write_instruments(folder / "instruments")
    write_polygons(folder)
    write_locale(folder / "locales")
    answers = {
        "distance": list(DISTANCE_CASES),
        "gaussian": {name: case[2] for name, case in GAUSSIAN_CASES.items()},
        "measures": write_measures(folder),
        "otsu": int(threshold_otsu(scan)),
    }
    (folder / "answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
