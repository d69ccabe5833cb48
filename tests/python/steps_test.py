"""The steps as functions, against SciPy, scikit-image and the command line."""

import ast
import inspect
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import draw, measure

import voxcaliper as vx

SPACING = (2.5, 0.7, 0.4)
FIELD = ndimage.gaussian_filter(np.random.default_rng(1).random((13, 27, 35)), 1.5)
MASK = FIELD > 0.52
LABELS = ndimage.label(MASK)[0]


def discs(shift=0):
    picture = np.full((120, 160), 40.0)
    for y, x, radius in ((30, 40, 12), (80, 50, 18), (60, 120, 15)):
        picture[draw.disk((y, x + shift), radius)] = 200
    noise = np.random.default_rng(2).normal(0, 3, picture.shape)
    return (ndimage.gaussian_filter(picture, 1) + noise).astype(np.uint8)


def test_spacing_and_coordinates_are_in_the_arrays_order():
    depth, nearest = vx.distance(MASK, spacing=SPACING, nearest=True)
    assert_allclose(depth, ndimage.distance_transform_edt(MASK, SPACING), rtol=1e-6)
    steps = (nearest - np.indices(MASK.shape)) * np.reshape(SPACING, (3, 1, 1, 1))
    assert_allclose(np.linalg.norm(steps, axis=0), depth, rtol=1e-6)
    assert not MASK[tuple(nearest)].any()


@pytest.mark.parametrize("dtype", [*"?bBhHiIlLefd", ">i2", ">f8"])
def test_any_type_and_strides(dtype):
    values = LABELS.astype(dtype)
    unaligned = np.empty(values.size + 1, dtype)[1:].reshape(values.shape)
    unaligned[...] = values
    fixed = values.copy()
    fixed.flags.writeable = False
    for own in (values.T, values[::-1, ::2, 1:], values[5], values[5, 9], unaligned, fixed):
        expected = ndimage.label(own != 0, np.ones((3,) * own.ndim))[0]
        assert_array_equal(vx.components(own, connectivity="full"), expected)
        blurred = ndimage.gaussian_filter(own.astype(float), 1.5, mode="nearest")
        assert_allclose(vx.smooth(own, 1.5), blurred, atol=1e-5)


def test_an_input_is_not_copied():
    tracemalloc.start()
    vx.distance(np.broadcast_to(MASK, MASK.shape))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < MASK.nbytes / 2


def test_a_result_shares_memory_with_nothing():
    values = FIELD.astype(np.float32)
    assert not np.shares_memory(vx.smooth(values, 0), values)
    labels = LABELS.copy()
    table, shown = vx.measure(labels, outputs=("objects", "map"))
    labels[...] = shown[...] = 10**6
    assert_array_equal(vx.filter(table, column="voxels", low=0, outputs="map"), LABELS)


def test_measures_as_scikit_image_does():
    table = vx.measure(LABELS.astype(np.int64) * 3, image=FIELD, spacing=SPACING, unit="mm")
    regions = measure.regionprops(LABELS * 3, FIELD, spacing=SPACING)
    assert table["label"].tolist() == [region.label for region in regions]
    assert_allclose(table["volume"], [region.area for region in regions])
    assert_allclose(table["mean"], [region.intensity_mean for region in regions], rtol=1e-6)
    assert table.units["volume"] == "mm³"
    assert_array_equal(pickle.loads(pickle.dumps(table))["volume"], table["volume"])


def test_a_spacing_without_a_unit_is_not_called_pixels():
    assert vx.measure(LABELS).units["volume"].startswith("px")
    assert "volume" not in vx.measure(LABELS, spacing=SPACING).units


def test_calibration_does_not_change_the_nuclei():
    expected, used = vx.nuclei(discs(), outputs=("labels", "settings"))
    for pixel in (0.65, 0.3217, 11):
        found, own = vx.nuclei(discs(), spacing=pixel, unit="um", outputs=("labels", "settings"))
        assert own["diameter"] == pytest.approx(pixel * used["diameter"])
        np.testing.assert_array_equal(found, expected)


def test_numpy_chooses_the_cpp_library():
    code = "import sys, voxcaliper; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert modules.index("numpy") < modules.index("voxcaliper._core")


def test_large_labels_keep_their_values():
    labels = np.zeros((9, 9), np.int64)
    labels[4, 4] = 2**32 - 1
    assert vx.measure(labels)["label"].tolist() == [2**32 - 1]
    assert vx.expand(labels, 1).max() == vx.expand(labels.astype(np.uint32), 1).max() == 2**32 - 1


def test_channels_and_colour():
    grey = discs()
    colour = np.dstack([grey, grey // 2, 255 - grey])
    assert_array_equal(vx.component(colour, component="green"), grey // 2)
    assert_array_equal(vx.component(colour.transpose(2, 0, 1), channel_axis=0), grey)
    assert vx.smooth(colour).shape == grey.shape
    assert vx.smooth(colour, spacing=(1, 1, 1)).shape == colour.shape
    table = vx.measure(grey > 120, np.stack([grey, grey // 2]))
    means = [table[key][0] for key in table if key.startswith("mean")]
    assert_allclose(means, [grey[grey > 120].mean(), (grey // 2)[grey > 120].mean()])
    assert_array_equal(vx.project(LABELS), LABELS.max(0))


def test_circles_are_suppressed_and_counted():
    found = vx.circles(np.dstack([discs()] * 3), min_radius=10, max_radius=60)
    order = np.argsort(found["radius"])
    assert_allclose(found["radius"][order], [12, 15, 18], atol=0.5)
    assert_allclose(found["x"][order], [40, 120, 50], atol=0.5)


def test_objects_go_from_step_to_step():
    cells = ndimage.label(discs() > 120)[0]
    large = vx.filter(vx.measure(cells, spacing=0.5), column="volume", low=150)
    assert large["label"].tolist() == [2, 3]
    spots = np.zeros_like(cells)
    spots[60, 118] = spots[60, 122] = spots[30, 40] = 1
    assert vx.relate(large, spots)["children"].tolist() == [2, 0]
    rows = vx.track(np.stack([discs(3 * time) > 120 for time in range(4)]))
    assert sorted(rows["track"]) == [1] * 4 + [2] * 4 + [3] * 4
    assert_allclose(np.diff(rows["x"][rows["track"] == 1]), 3, atol=0.2)


def test_edits_are_in_the_arrays_order():
    kept = vx.within(np.ones((20, 30), bool), edits=[("rectangle", (1.5, 9.5), (4.5, 19.5))])
    assert np.argwhere(kept)[[0, -1]].tolist() == [[2, 10], [4, 19]]


def test_probabilities_are_cut_at_half_with_a_notice():
    soft = ndimage.gaussian_filter((discs() > 120).astype(float), 1.5)
    with pytest.warns(vx.Notice, match="soft edges"):
        assert_array_equal(vx.distance(soft) > 0, soft > 0.5)


@pytest.mark.parametrize(
    "name",
    ["smooth", "median", "threshold", "local", "nuclei", "split", "superpixels", "thickness"],
)
def test_defaults_are_those_of_the_command_line(name, tmp_path):
    given = (discs() > 120).astype(np.uint8) if name in ("split", "thickness") else discs()
    tifffile.imwrite(tmp_path / "in.tif", given)
    words = [Path(os.environ["VOXCALIPER_BIN"], "voxcaliper-cli"), name, "in.tif", "-o", "out.tif"]
    subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)
    expected = tifffile.imread(tmp_path / "out.tif")
    result = getattr(vx, name)(given)
    assert result.any()
    assert_array_equal(result, expected != 0 if result.dtype == bool else expected)


NEEDS = {
    "align": {"edits": [("landmark", (30, 40), (31, 42)), ("landmark", (80, 50), (81, 52))]},
    "classify": {"strokes": 1 + (discs() > 120)},
    "compute": {"expression": "2 * volume"},
    "profile": {"edits": [("ruler", (30, 10), (30, 70))]},
    "region": {"edits": [("rectangle", (10, 10), (50, 70))]},
    "vessel": {"edits": [("follow", (6, 6, 5), (6, 6, 55))]},
}


@pytest.mark.parametrize("name", vx.steps.__all__)
def test_every_step_runs_and_gives_each_output(name):
    declared = vx._core.operations[name].declaration()
    picture = np.dstack([discs()] * 3) if name in ("component", "stain") else discs()
    mask = np.pad(np.ones((7, 7, 56), bool), 3) if name in ("bone", "vessel") else discs() > 120
    kinds = {
        "image": np.stack([picture] * 2) if name in ("project", "sections") else picture,
        "mask": mask,
    }
    inputs = [
        kinds.get(port["kind"], ndimage.label(mask)[0])
        for port in declared["inputs"]
        if not port["optional"]
    ]
    inputs = [inputs * 2] if name == "track" else inputs
    keys = [port["key"] for port in declared["outputs"]]
    with warnings.catch_warnings(action="ignore", category=vx.Notice):
        *outputs, used = getattr(vx, name)(
            *inputs, outputs=[*keys, "settings"], **NEEDS.get(name, {})
        )
        again = getattr(vx, name)(*inputs, **NEEDS.get(name, {}))
    assert len(outputs[0]) > 0
    np.testing.assert_equal(again, outputs[0])
    assert json.dumps(used)
    assert declared["help"].split()[:3] == getattr(vx, name).__doc__.split()[:3]


def test_stubs_have_every_signature():
    stubs = ast.parse(Path(vx.steps.__file__).with_suffix(".pyi").read_text())
    listed = {
        node.name: [each.arg for each in node.args.args + node.args.kwonlyargs]
        for node in stubs.body
        if isinstance(node, ast.FunctionDef)
    }
    assert listed == {
        name: list(inspect.signature(getattr(vx, name)).parameters) for name in vx._core.operations
    }


@pytest.mark.parametrize(
    ("kind", "words", "call"),
    [
        (ValueError, "Smoothing must be a number from 0", lambda: vx.smooth(FIELD, -1)),
        (TypeError, "sigma must be a number", lambda: vx.smooth(FIELD, "wide")),
        (TypeError, "invert must be True or False", lambda: vx.distance(MASK, invert=2)),
        (TypeError, "sigmas", lambda: vx.smooth(FIELD, sigmas=1)),
        (ValueError, "one of face, full", lambda: vx.components(MASK, connectivity="edge")),
        (ValueError, "3 positive numbers", lambda: vx.distance(MASK, spacing=(1, 1))),
        (ValueError, "3 positive numbers", lambda: vx.distance(MASK, spacing=(1, np.nan, 1))),
        (ValueError, "unit must be", lambda: vx.distance(MASK, unit="furlong")),
        (ValueError, "1 to 3 axes", lambda: vx.distance(MASK[None, None])),
        (ValueError, "empty|no voxels", lambda: vx.distance(MASK[:0])),
        (ValueError, "65,?536", lambda: vx.distance(np.ones(70000, bool))),
        (ValueError, "has the shape", lambda: vx.measure(LABELS, FIELD[1:])),
        (ValueError, "neither a mask nor labels", lambda: vx.distance(FIELD * 900 - 450)),
        (ValueError, "whole number", lambda: vx.measure(-LABELS)),
        (ValueError, "no output", lambda: vx.distance(MASK, outputs="depth")),
        (
            ValueError,
            "starts with its action",
            lambda: vx.within(MASK, edits=[("star", (1, 1, 1))]),
        ),
        (ValueError, "has 2 channels", lambda: vx.smooth(FIELD[:2], channel_axis=0)),
        (ValueError, "as a model", lambda: vx.nuclei(discs(), model=__file__)),
        (TypeError, "real numbers", lambda: vx.smooth(FIELD * 1j)),
        (TypeError, "real numbers", lambda: vx.smooth("image.tif")),
        (TypeError, "masked array", lambda: vx.smooth(np.ma.array(FIELD, mask=MASK))),
        (TypeError, "just as a step returned", lambda: vx.filter({"volume": [1]})),
    ],
)
def test_bad_arguments(kind, words, call):
    with pytest.raises(kind, match=words):
        call()


def test_threads_get_their_own_results():
    masks = [level < FIELD for level in np.linspace(0.47, 0.53, 24)]
    with ThreadPoolExecutor(6) as pool:
        for mask, labels in zip(masks, pool.map(vx.components, masks), strict=True):
            assert_array_equal(labels, ndimage.label(mask)[0])


def test_ctrl_c_stops_it():
    """The timer's thread needs the GIL, and the call would take minutes."""
    values = np.random.default_rng(1).random((96, 256, 256), np.float32)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt) as raised:
        vx.median(values, 30)
    assert "operation.run" in str(raised.traceback[-1].statement)


def test_it_loads_no_large_library():
    script = "import voxcaliper; print(open('/proc/self/maps').read())"
    maps = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "_core" in maps
    assert not [
        name for name in ("libQt", "libvtk", "libITK", "libitk", "libcuda", "torch") if name in maps
    ]
