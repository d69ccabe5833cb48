"""CuPy, PyTorch and JAX arrays give what NumPy's do, and come back as their own kind."""

import importlib
import importlib.util
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import voxcaliper as vx
from voxcaliper.arrays import on_host

ON_GPU = os.environ.get("VOXCALIPER_TEST_DEVICE") == "cuda"
NAMES = [name for name in ["torch", "jax", *["cupy"] * ON_GPU] if importlib.util.find_spec(name)]
if not NAMES or (ON_GPU and not os.path.exists("/dev/nvidiactl")):
    pytest.skip("It needs one of those libraries, and for CUDA a GPU.", allow_module_level=True)

IMAGE = vx.smooth(np.random.default_rng(1).random((21, 45, 67), np.float32), 2)
MASK = IMAGE > 0.505
LABELS = vx.components(MASK)


def moved(name, array):
    library = importlib.import_module(name)
    if name == "jax":
        return library.device_put(array, library.devices("gpu" if ON_GPU else "cpu")[0])
    return (
        library.tensor(array, device="cuda" if ON_GPU else "cpu")
        if name == "torch"
        else library.array(array)
    )


CALLS = {
    "distance": lambda _, mask, __: vx.distance(mask, spacing=(2.5, 0.7, 0.7)),
    "nearest": lambda _, mask, __: vx.distance(mask, outputs="nearest"),
    "strided": lambda _, mask, __: vx.components(mask[:, ::2, 1:]),
    "unaligned": lambda image, *_: vx.median(image[1:], 1.8),
    "unchanged": lambda image, *_: vx.smooth(image, 0),
    "threshold": lambda image, *_: vx.threshold(image),
    "thickness": lambda _, __, labels: vx.thickness(labels),
    "colour": lambda image, *_: vx.component(image[:, :, :3], component="green"),
    "nms": lambda image, *_: vx.nms(image[0, :, :4].cumsum(1) * 9, image[1, :, 0], 0.8),
    "edt": lambda _, mask, __: vx.ndimage.distance_transform_edt(mask, (2, 1, 1)),
    "label": lambda _, mask, __: vx.ndimage.label(mask)[0],
    "gaussian": lambda image, *_: vx.ndimage.gaussian_filter(
        image, 2, mode=["wrap", "constant", "reflect"]
    ),
    "median": lambda image, *_: vx.ndimage.median_filter(image, (2, 3, 4), mode="constant", cval=1),
    "sliding": lambda _, __, labels: vx.ndimage.median_filter(labels + (1 << 25), 9, mode="mirror"),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("name", NAMES)
def test_same_result_and_kind(name, call):
    inputs = [moved(name, each) for each in (IMAGE, MASK, LABELS)]
    result = CALLS[call](*inputs)
    assert type(result) is type(inputs[0])
    assert result.device == inputs[0].device
    # JAX has no float64 unless it is asked to.
    assert_allclose(on_host(result), CALLS[call](IMAGE, MASK, LABELS), rtol=1e-6 * (call == "edt"))


@pytest.mark.parametrize("name", NAMES)
def test_tables_are_on_the_host(name):
    table = vx.measure(moved(name, LABELS), moved(name, IMAGE))
    assert_allclose(table["mean"], vx.measure(LABELS, IMAGE)["mean"], rtol=1e-9)
    assert_array_equal(on_host(vx.filter(table, low=0, outputs="map")), LABELS)


@pytest.mark.skipif("torch" not in NAMES, reason="It needs PyTorch.")
def test_tensors_of_any_type():
    import torch

    image = moved("torch", IMAGE).bfloat16().requires_grad_()
    assert torch.equal(vx.smooth(image, 1), vx.smooth(image.detach().float(), 1))
    assert torch.equal(
        vx.expand(moved("torch", LABELS).long(), 2), moved("torch", vx.expand(LABELS, 2))
    )


@pytest.mark.skipif(not ON_GPU, reason="It needs a GPU.")
@pytest.mark.parametrize("name", sorted(set(NAMES) - {"jax"}))
def test_it_works_behind_the_callers_stream(name):
    library = importlib.import_module(name)

    def work(level):
        stream = (
            library.cuda.stream(library.cuda.Stream())
            if name == "torch"
            else library.cuda.Stream(non_blocking=True)
        )
        with stream:
            image, busy = moved(name, IMAGE), moved(name, np.zeros(1 << 26, np.float32))
            for _ in range(100):
                busy += 1
            return on_host(vx.distance(image + (busy[0] - 100) > level) * 2)

    levels = [0.5 + step / 1024 for step in range(8)]
    with ThreadPoolExecutor(4) as pool:
        for level, result in zip(levels, pool.map(work, levels), strict=True):
            assert_array_equal(result, vx.distance(level < IMAGE) * 2)
    with pytest.raises(ValueError, match="one device"):
        vx.measure(moved(name, LABELS), IMAGE)
