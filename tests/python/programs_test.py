"""view and run, with the real programs."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile

import voxcaliper as vx
from voxcaliper.programs import command

PROGRAMS = Path(os.environ["VOXCALIPER_BIN"])


def squares(count):
    image = np.zeros((40, 90), np.uint8)
    for i in range(count):
        image[10 : 14 + i, 10 + 20 * i : 14 + 21 * i] = 200
    return image


def test_run_gives_a_studys_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name, count in (("-1.tif", 1), ("b.tif", 3)):
        tifffile.imwrite(f"in/{name}", squares(count))
    Path("in/cut.tif").write_bytes(b"II*\0")
    command("run", "--task", "split", "in/b.tif", "-o", "first", "--save-project", "p.voxcal")
    with pytest.warns(vx.Notice, match="cut.tif"):
        tables = vx.run("p.voxcal", "in", settings={"split.exclude-border": True})
    assert tables["summary"]["input"].tolist() == ["-1.tif", "b.tif", "cut.tif"]
    np.testing.assert_array_equal(tables["summary"]["count"], [1, 3, np.nan])
    assert tables["objects"]["volume"].tolist() == [16, 16, 25, 36]
    assert vx.run("p.voxcal", output="kept")["summary"]["count"].tolist() == [3]
    assert Path("kept/summary.csv").exists()
    with pytest.raises(ValueError, match="No input could be measured.*cut.tif"):
        vx.run("p.voxcal", "in/cut.tif")
    with pytest.raises(ValueError, match="absent.voxcal"):
        vx.run("absent.voxcal")


@pytest.fixture
def window(tmp_path, monkeypatch):
    """The real one, but it keeps its files, measures them and exits."""
    script = tmp_path / "voxcaliper"
    script.write_text(
        f'#!/bin/sh\ncp "$@" {tmp_path}\nexec {PROGRAMS}/voxcaliper "$@" --task measure --screenshot {tmp_path}/shot.png >{tmp_path}/said\n'
    )
    script.chmod(0o755)
    (tmp_path / "voxcaliper-cli").symlink_to(PROGRAMS / "voxcaliper-cli")
    monkeypatch.setenv("VOXCALIPER_BIN", str(tmp_path))
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return tmp_path


def test_view_opens_the_window_and_clears_up(window):
    labels = np.stack([squares(2) > 0] * 5).astype(np.int64)
    image = np.random.default_rng(1).random(labels.shape)
    assert vx.view(image, tumour=labels, spacing=(2, 0.5, 0.25), unit="um").wait() == 0
    assert f"Total volume: {labels.sum() * 0.25} µm³" in (window / "said").read_text()
    about = command("info", window / "tumour.nrrd")[0]
    assert (about["size"], about["spacing"], about["unit"]) == ([90, 40, 5], [0.25, 0.5, 2], "um")
    assert not list((window / "home/voxcaliper/arrays").iterdir())


def test_view_keeps_colours(window):
    colour = np.dstack([squares(1), squares(2), squares(3)])
    assert vx.view(colour, squares(1) > 0, spacing=(2, 3)).wait() == 0
    command("convert", window / "image.nrrd", "-o", window / "image.tif")
    np.testing.assert_array_equal(tifffile.imread(window / "image.tif"), colour)
    shutil.move(window / "voxcaliper", window / "elsewhere")
    with pytest.raises(FileNotFoundError, match="Install Voxcaliper"):
        vx.view(colour)
