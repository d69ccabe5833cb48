"""voxcaliper.ndimage against SciPy, on seeded random calls."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import voxcaliper as vx

MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]


def sample(seed, most_axes=3):
    random = np.random.default_rng(seed)
    shape = random.integers(6, 24, random.integers(1, most_axes + 1))
    shape[-1] *= random.choice([1, 9])
    values = (random.random(shape) * 120).astype(random.choice(list("bBhHiIlLfd")))
    return random, values.T if seed % 3 == 0 else values


@pytest.mark.parametrize("name", vx.ndimage.__all__)
def test_signatures(name):
    def listed(module):
        return [
            (each.name, each.default, each.kind)
            for each in inspect.signature(getattr(module, name)).parameters.values()
        ]

    assert listed(vx.ndimage)[: len(listed(ndimage))] == listed(ndimage)


@pytest.mark.parametrize("seed", range(80))
def test_gaussians_have_scipys_bits(seed):
    random, values = sample(seed, 4)
    options = {
        "sigma": random.choice([0, 0.6, 1.7, 9], values.ndim),
        "mode": list(random.choice(MODES, values.ndim)),
        "cval": 7,
    }
    assert_array_equal(
        vx.ndimage.gaussian_filter(values, **options),
        ndimage.gaussian_filter(values, **options),
        strict=True,
    )
    options |= {"order": random.integers(0, 4, values.ndim), "output": float}
    assert_allclose(
        vx.ndimage.gaussian_filter(values, **options),
        ndimage.gaussian_filter(values, **options),
        atol=1e-10,
    )


@pytest.mark.parametrize("seed", range(120))
def test_medians(seed):
    random, values = sample(seed)
    size = random.integers(1, 7, values.ndim)
    footprint = random.random(size) < 0.6
    footprint.flat[0] = True
    options = [
        {"size": size},
        {"footprint": footprint},
        {"size": 9 if values.ndim < 3 else 5},
        {"size": size + 2, "origin": -1},
    ][seed % 4]
    options |= {"mode": random.choice(MODES), "cval": 50}
    if values.ndim == 1 and "footprint" in options:
        # With one axis, SciPy 1.18 takes no notice of a footprint's holes.
        rows = options | {"footprint": footprint[None]}
        assert_array_equal(
            vx.ndimage.median_filter(values, **options),
            ndimage.median_filter(values[None], **rows)[0],
        )
    elif np.prod(options.get("size", 1)) <= 375:
        assert_array_equal(
            vx.ndimage.median_filter(values, **options),
            ndimage.median_filter(values, **options),
            strict=True,
        )
    else:
        with pytest.raises(NotImplementedError):
            vx.ndimage.median_filter(values, **options)


@pytest.mark.parametrize("dtype", ["uint16", "float32", "float64"])
def test_a_large_median(dtype):
    values = (np.random.default_rng(1).random((40, 50)) * 60000).astype(dtype)
    assert_array_equal(
        vx.ndimage.median_filter(values, (25, 17)), ndimage.median_filter(values, (25, 17))
    )


@pytest.mark.parametrize("seed", range(40))
def test_distances_and_labels(seed):
    random, values = sample(seed)
    mask = values * (values > 70)
    sampling = random.uniform(0.3, 3, mask.ndim) if seed % 2 else None
    # The kernel rounds squared spacings by up to 2^-24, so that it can compare in integers.
    expected = ndimage.distance_transform_edt(mask, sampling)
    assert_allclose(
        vx.ndimage.distance_transform_edt(mask, sampling),
        expected,
        rtol=2**-25 if seed % 2 else 0,
        strict=True,
    )
    structure = np.ones((3,) * mask.ndim) if seed % 2 else None
    np.testing.assert_equal(vx.ndimage.label(mask, structure), ndimage.label(mask, structure))


@pytest.mark.parametrize(
    "call",
    [
        lambda: vx.ndimage.label(np.ones((3, 3, 3)), ndimage.generate_binary_structure(3, 2)),
        lambda: vx.ndimage.label(np.ones((2, 2, 2, 2))),
        lambda: vx.ndimage.gaussian_filter(np.ones(5, complex), 1),
        lambda: vx.ndimage.median_filter(np.ones((30, 30)), 20),
    ],
)
def test_what_is_lacking_raises(call):
    with pytest.raises(NotImplementedError):
        call()


def test_a_blurred_mask_loses_its_fractions():
    mask = np.zeros((40, 50), bool)
    mask[5:35, 8:45] = True
    assert_array_equal(vx.ndimage.gaussian_filter(mask, 2), ndimage.gaussian_filter(mask, 2))
