"""What needs the installed programs: the window, and batches."""

import csv
import json
import math
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import NUMPY, Array, on_host
from .calls import WHOLE_COLUMNS, axis_of_channels, notify, spacing_for
from .declare import Table

FileName = str | os.PathLike[str]

# The window removes this mark when it saves a project that needs the files beside it.
UNSAVED = ".voxcaliper-unsaved"
SHOW_AND_CLEAR = (
    f'folder=$1; shift; "$@" && if [ -e "$folder/{UNSAVED}" ]; then rm -r -- "$folder"; fi'
)


def program(name: str) -> str:
    found = shutil.which(name, path=os.environ.get("VOXCALIPER_BIN"))
    if found is None:
        raise FileNotFoundError(
            f"The program {name} was not found. Install Voxcaliper, and put its bin folder on PATH or in VOXCALIPER_BIN."
        )
    return found


def command(*words: FileName) -> tuple[dict[str, Any], str]:
    """What voxcaliper-cli reports, and what it says besides. Raises ValueError where it refuses."""
    done = subprocess.run(
        [program("voxcaliper-cli"), words[0], "--json", *words[1:]],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if not done.stdout:
        raise ValueError(done.stderr.strip())
    return json.loads(done.stdout), done.stderr


def write_nrrd(path: Path, array: Array, axis: int | None, spacing: Any, unit: str | None) -> None:
    values = NUMPY.narrowed(array.view(np.uint8) if array.dtype == bool else array)
    values = values if axis is None else np.moveaxis(values, axis, -1)
    axes = values.ndim - (axis is not None)
    if axes not in (2, 3):
        raise ValueError(
            f"An image must have 2 or 3 axes besides any channel_axis, but its shape is {array.shape}."
        )
    is_colour = values.dtype == np.uint8 and axis is not None and axis % array.ndim != 0
    channels = {3: "RGB-color", 4: "RGBA-color"}.get(values.shape[-1] * is_colour, "list")
    fields = {
        "type": {"float32": "float", "float64": "double"}.get(values.dtype.name, values.dtype.name),
        "dimension": values.ndim,
        "sizes": " ".join(map(str, values.shape[::-1])),
        "kinds": " ".join([channels] * (axis is not None) + ["domain"] * axes),
        "endian": "little",
        "encoding": "raw",
    }
    if steps := spacing_for(spacing, axes):
        fields["spacings"] = " ".join(
            ["nan"] * (axis is not None) + [repr(step) for step in steps[:axes]]
        )
        fields["units"] = " ".join(['""'] * (axis is not None) + [json.dumps(unit)] * axes)
    with path.open("wb") as file:
        file.write(
            "".join(
                ["NRRD0004\n", *(f"{key}: {value}\n" for key, value in fields.items()), "\n"]
            ).encode()
        )
        file.write(np.ascontiguousarray(values).data)


def view(
    *arrays: Array,
    spacing: Any = None,
    unit: str | None = None,
    channel_axis: int | None = None,
    **named: Array,
) -> subprocess.Popen[bytes]:
    """Opens the window on the first array, with the others as layers. Keywords name them.

    It returns at once, with the window's process. A spacing is in mm unless `unit` says otherwise.
    """
    layers = {"image" if i == 0 else f"layer{i}": each for i, each in enumerate(arrays)}
    if (
        not (layers or named)
        or layers.keys() & named.keys()
        or not all(map(str.isidentifier, named))
    ):
        raise TypeError(
            "Give at least one array, and a plain word of its own to each that you name."
        )
    window = program("voxcaliper")
    if not os.environ.get("DISPLAY") and not os.environ.get("WAYLAND_DISPLAY"):
        raise RuntimeError("There is no display to open the window on.")
    home = Path(
        os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "voxcaliper/arrays"
    )
    home.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="view-", dir=home))
    files, shape = [], None
    try:
        (folder / UNSAVED).touch()
        for name, given in (layers | named).items():
            array = on_host(given)
            axis = (
                None
                if array.shape == shape
                else axis_of_channels(array, spacing)
                if channel_axis is None
                else channel_axis
            )
            files.append(folder / f"{name}.nrrd")
            write_nrrd(files[-1], array, axis, spacing, unit or "mm")
            shape = shape or (array.shape if axis is None else tuple(np.delete(array.shape, axis)))
    except BaseException:
        shutil.rmtree(folder)
        raise
    return subprocess.Popen(
        ["sh", "-c", SHOW_AND_CLEAR, "sh", folder, window, *files],
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )


def read_table(path: Path, texts: set[str]) -> Table:
    with path.open(newline="", encoding="utf-8") as file:
        keys, *rows = csv.reader(file)
    table = Table()
    for index, key in enumerate(keys):
        # The apostrophe keeps a spreadsheet from taking a text for a formula.
        cells = [re.sub(r"^'(?=\s*[=+@-])", "", row[index]) for row in rows]
        table[key] = np.array(cells, dtype=object)
        if (
            key not in texts
            and not key.endswith("unit")
            and all(
                re.fullmatch(r"|-?inf|-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?", cell) for cell in cells
            )
        ):
            is_whole = key in WHOLE_COLUMNS and all(map(str.isdigit, cells))
            table[key] = np.array(
                [float(cell) if cell else math.nan for cell in cells],
                np.int64 if is_whole else float,
            )
    return table


def run(
    project: FileName,
    inputs: FileName | Iterable[FileName] = (),
    *,
    output: FileName | None = None,
    settings: Mapping[str, Any] | None = None,
    patterns: Iterable[str] = (),
) -> dict[str, Table]:
    """Runs a project's steps on files and folders, or else on its own images.

    It returns the tables "summary", with a row and a status for each input, and "objects" if the steps
    find any. `output` is a folder that keeps all results. `settings` are by "STEP.KEY", and `patterns`
    are those of a batch's file names.
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    words = [
        f"--pattern={pattern}"
        for pattern in ([patterns] if isinstance(patterns, str) else patterns)
    ]
    for key, value in (settings or {}).items():
        words.append(f"--set={key}={str(value).lower() if isinstance(value, bool) else value}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(output or scratch).absolute()
        _, said = command(
            "run", "-o", folder, *words, *(Path(each).absolute() for each in (project, *paths))
        )
        files = [folder / "summary.csv", folder / "objects.csv"]
        tables = {
            file.stem: read_table(file, {"input", "status", "notices", "name"})
            for file in files
            if file.exists()
        }
    if "ok" not in tables["summary"]["status"]:
        raise ValueError(f"No input could be measured. {tables['summary']['status'][0]}")
    notify([line.removeprefix("Notice: ") for line in said.splitlines()])
    return tables
