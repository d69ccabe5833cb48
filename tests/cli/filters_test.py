"""Filters, arithmetic and stains, against NumPy and SciPy."""

import numpy as np
from array_case import ArrayCase, ball, places, smooth_noise
from case import main
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

GRIDS = [((37, 300), (0.5, 0.5)), ((9, 21, 18), (2, 0.7, 0.9)), ((1, 7), (1, 1))]


def blurred(values, sigma, spacing):
    widths = [sigma / step for step in spacing]
    return ndimage.gaussian_filter(values.astype(float), widths, mode="nearest")


class Filters(ArrayCase):
    def test_the_mean_is_that_of_the_images_own_voxels(self):
        for seed, (shape, spacing) in enumerate(GRIDS):
            values = (30000 + 5000 * smooth_noise(shape, seed, 0.5)).astype(np.uint16)
            weights = ball(2.6, spacing).astype(float)
            sums, counts = (
                ndimage.convolve(own, weights, mode="constant")
                for own in (values.astype(float), np.ones(shape))
            )
            words = ("mean", self.array("a.nrrd", values, spacing), "--radius", 2.6)
            assert_allclose(self.image_of(*words), (sums / counts).squeeze(), rtol=1e-7)
            assert_array_equal(self.image_of(*words, "--round-down"), (sums // counts).squeeze())

    def test_a_mean_leaves_out_nan_and_confines_a_huge_value(self):
        values = np.ones((20, 20), np.float32)
        values[3, 3], values[15, 2] = np.nan, -3e38
        mean = self.image_of("mean", self.array("a.nrrd", values), "--radius", 2)
        self.assertEqual(np.argwhere(np.isnan(mean)).tolist(), [[3, 3]])
        assert_allclose(mean[:, 5:], 1, rtol=1e-6)

    def test_a_median_keeps_a_small_type(self):
        random = np.random.default_rng(1)
        for shape, spacing in GRIDS[:2]:
            for kind in (np.uint8, np.uint16, np.int16):
                values = random.integers(
                    np.iinfo(kind).min, np.iinfo(kind).max, shape, kind, endpoint=True
                )
                name = self.array("a.nrrd", values, spacing)
                for radius in (0.75, 1.05, 1.15, 1.45, 2.05):
                    expected = ndimage.median_filter(
                        values, footprint=ball(radius, spacing), mode="nearest"
                    )
                    assert_array_equal(
                        self.image_of("median", name, "--radius", radius), expected, strict=True
                    )
                floats = self.image_of("median", name, "--radius", radius, "--floats")
                assert_array_equal(floats, expected.astype(np.float32), strict=True)

    def test_a_wide_median_of_any_type(self):
        for seed, (shape, spacing) in enumerate(GRIDS[:2]):
            noise = smooth_noise(shape, seed, 0.8)
            for values in (noise, (noise * 20).astype(np.int8), (noise * 6000).astype(np.int16)):
                with self.subTest(shape=shape, type=values.dtype):
                    expected = ndimage.median_filter(
                        values, footprint=ball(6.1, spacing), mode="nearest"
                    )
                    name = self.array("a.nrrd", values, spacing)
                    assert_array_equal(self.image_of("median", name, "--radius", 6.1), expected)

    def test_differences_of_gaussians_and_gradients(self):
        for seed, (shape, spacing) in enumerate(GRIDS[:2]):
            values = smooth_noise(shape, seed, 1)
            name = self.array("a.nrrd", values, spacing)
            small = blurred(values, 1, spacing)
            found = self.image_of("dog", name, "--sigma", 1, "--large-sigma", 3)
            assert_allclose(found, small - blurred(values, 3, spacing), atol=2e-4)
            slope = np.linalg.norm(np.gradient(small, *spacing), axis=0)
            assert_allclose(self.image_of("gradient", name, "--sigma", 1), slope, atol=2e-4)

    def test_vesselness_is_satos_measure_of_the_hessian(self):
        for seed, (shape, spacing) in enumerate(GRIDS[:2]):
            values = smooth_noise(shape, seed, 1)
            sigma = 4 / (2 if len(shape) == 2 else 8**0.5)
            smooth = blurred(values, sigma, spacing)
            hessian = np.array(
                [np.gradient(own, *spacing) for own in np.gradient(smooth, *spacing)]
            )
            for axis, step in enumerate(spacing):
                hessian[axis, axis] = ndimage.correlate1d(smooth, [1, -2, 1], axis) / step**2
            inner = (slice(1, -1),) * len(shape)
            for sign, objects in ((1, "bright"), (-1, "dark")):
                ordered = np.linalg.eigvalsh(np.moveaxis(sign * hessian, (0, 1), (-2, -1)))
                along, across = ordered[..., -1], -ordered[..., -2]
                width = np.where(along > 0, 2, 0.5) * across
                expected = sigma**2 * np.maximum(across, 0) * np.exp(-(along**2) / (2 * width**2))
                found = self.image_of(
                    *("vesselness", self.array("a.nrrd", values, spacing), "--objects", objects),
                    *("--min-diameter", 4, "--max-diameter", 4),
                )
                assert_allclose(found[inner], expected[inner], atol=3e-4)

    def test_vesselness_prefers_a_tube_to_a_ball_and_a_plate(self):
        z, y, x = places((40, 40, 100))
        shapes = (np.hypot(y - 20, x - 15) < 3) | (abs(x - 85) < 3)
        shapes |= np.sqrt((z - 20) ** 2 + (y - 20) ** 2 + (x - 50) ** 2) < 3
        found = self.image_of("vesselness", self.array("a.nrrd", shapes * 100.0))[20, 20]
        self.assertGreater(found[15], 4 * max(found[50], found[85]))


class Arithmetic(ArrayCase):
    def setUp(self):
        super().setUp()
        self.a = smooth_noise((9, 300), 1) * 3
        self.b = np.random.default_rng(2).integers(1, 200, (9, 300)).astype(np.uint8)
        self.words = (
            "arithmetic",
            self.array("a.nrrd", self.a),
            "--b",
            self.array("b.nrrd", self.b),
        )

    def test_expressions_follow_the_rules_of_mathematics(self):
        a, b = self.a.astype(float), self.b.astype(float)
        for text, expected in {
            "A - b - 1": a - b - 1,
            "-a^2 + 2 ^ -1 * b": -(a**2) + b / 2,
            "2^3^2 / b / 2": 256 / b,
            "a \u00d7 3 \u2212 b \u00f7 .5e1": a * 3 - b / 5,
            "if(a > 0 and not b <= 100 or b = 3, sqrt(b), abs(a))": np.where(
                (a > 0) & (b > 100) | (b == 3), b**0.5, abs(a)
            ),
            "exp(a) + log(b) * log10(b)": np.exp(a) + np.log(b) * np.log10(b),
            "b ** 0.3 + min(a, 1) + max(floor(a), round(-a))": (
                b**0.3 + np.minimum(a, 1) + np.maximum(np.floor(a), np.round(-a))
            ),
            "log(a) + exp(-200 * b) + 1 / (b - b) * 0 * nan": np.full(a.shape, np.nan),
        }.items():
            with self.subTest(text):
                found = self.image_of(*self.words, f"--expression={text}")
                assert_allclose(found, expected, rtol=2e-6, atol=2e-5)

    def test_a_mistake_is_named(self):
        for text, cause in {
            "a +": "a number or a name at its end",
            "(a": '")" at its end',
            "a * 0,5": "decimal point",
            "a b": 'an operator such as + or * at "b"',
            "a + d": "a, b and c",
            "c": "--c",
            "sin(a)": "no function",
            "1 < a < 2": "two comparisons",
            "(" * 5000 + "a": "too deeply",
            "a+(" * 20 + "a" + ")" * 20: "too deeply",
        }.items():
            with self.subTest(text[:20]):
                self.assertIn(
                    cause, self.refusal(*self.words, "--expression", text, "-o", "o.nrrd")
                )

    def test_stains_come_apart_as_they_were_mixed(self):
        stains = np.array([[0.65, 0.70, 0.29], [0.27, 0.57, 0.78]])
        stains /= np.linalg.norm(stains, axis=1, keepdims=True)
        amounts = np.random.default_rng(3).random((20, 30, 2)) * 0.5
        light = np.round(240 * 10 ** -(amounts @ stains)).astype(np.uint8)
        Image.fromarray(light).save(self.folder / "slide.png")
        for words in (("hdab",), ("typed", "--vectors", "6.5 7 2.9; .27, .57, .78")):
            for place, stain in enumerate(("first", "second")):
                found = self.image_of(
                    "stain", "slide.png", "--white", 240, "--stain", stain, "--stains", *words
                )
                assert_allclose(found, amounts[..., place], atol=0.01)


if __name__ == "__main__":
    main()
