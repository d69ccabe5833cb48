"""The Model step, against SciPy."""

import zipfile

import numpy as np
import onnx_files as onnx
import tifffile
from case import main
from image_case import ImageCase
from scipy import ndimage

RANDOM = np.random.default_rng(3)
IMAGE = RANDOM.uniform(0, 200, (150, 211)).astype(np.float32)
KERNEL = RANDOM.normal(size=(2, 1, 7, 7)).astype(np.float32)
ANY = [None, 1, None, None]

OLD = """
format_version: 0.4.10
inputs:
  - axes: bcyx
    shape: {min: [1, 1, 32, 32], step: [0, 0, 16, 16]}
    preprocessing:
      - {name: scale_range, kwargs: {mode: per_sample, axes: yx, min_percentile: 2, max_percentile: 90}}
outputs:
  - {axes: bcyx, halo: [0, 0, 4, 4], postprocessing: [{name: sigmoid}]}
weights: {onnx: {source: net.onnx}}
"""
NEW = """
format_version: 0.5.3
inputs:
  - axes: [{type: batch}, {type: channel}, {type: space, id: y, size: 64}, {type: space, size: {min: 16, step: 8}}]
    preprocessing:
      - {id: ensure_dtype, kwargs: {dtype: float32}}
      - {id: clip, kwargs: {min: 10, max: 150}}
      - {id: zero_mean_unit_variance, kwargs: {axes: [x, y]}}
outputs:
  - axes: [{type: batch}, {type: channel}, {type: space, id: y, halo: 3}, {type: space, id: x, halo: 3}]
    postprocessing:
      - {id: scale_linear, kwargs: {axis: channel, gain: [2, 3], offset: 1}}
      - {id: softmax}
weights: {onnx: {source: net.onnx}}
"""


def filtered(image, kernel=KERNEL, mode="constant"):
    return np.stack([ndimage.correlate(image.astype(float), each[0], mode=mode) for each in kernel])


class NetworkTest(ImageCase):
    def setUp(self):
        super().setUp()
        tifffile.imwrite(self.folder / "image.tif", IMAGE)
        self.write("net.onnx", onnx.convolution(ANY, KERNEL))

    def output(self, *words, image="image.tif", model="net.onnx"):
        self.cli("model", image, "--model", model, "-o", "out.nrrd", *words)
        return self.voxels("out.nrrd")

    def assertNear(self, found, expected):
        np.testing.assert_allclose(found, expected, atol=2e-5 * np.abs(expected).max())

    def refused(self, data, image="image.tif", name="bad.onnx"):
        message = self.refusal("model", image, "--model", self.write(name, data), "-o", "no.nrrd")
        self.assertFalse((self.folder / "no.nrrd").exists())
        return message

    def test_tiles_leave_no_seams(self):
        for words in ([], ["--tile", 64], ["--tile", 32, "--halo", 3]):
            self.assertNear(self.output(*words), filtered(IMAGE))
        self.assertGreater(abs(self.output("--tile", 32, "--halo", 2) - filtered(IMAGE)).max(), 1)

    def test_a_fixed_size_and_no_padding(self):
        self.write("net.onnx", onnx.convolution([1, 1, 48, 80], KERNEL))
        self.assertNear(self.output(), filtered(IMAGE))
        for shape in ([1, 1, 200, 50], ANY):
            self.write("net.onnx", onnx.convolution(shape, KERNEL, padded=False))
            self.assertNear(self.output("--tile", 64), filtered(IMAGE, mode="mirror"))

    def test_a_network_that_pools_gets_lengths_that_suit_it(self):
        nodes = [
            onnx.node("AveragePool", ["in"], "half", kernel_shape=[2, 2], strides=[2, 2]),
            onnx.node("ConvTranspose", ["half", "w"], "back", strides=[2, 2]),
            onnx.node("Sub", ["in", "back"], "out"),
        ]
        self.write("net.onnx", onnx.network(ANY, nodes, [onnx.weights("w", np.ones((1, 1, 2, 2)))]))
        padded = np.pad(IMAGE, ((0, 0), (0, 1)), "reflect")
        means = np.kron(padded.reshape(75, 2, 106, 2).mean((1, 3)), np.ones((2, 2)))
        self.assertNear(self.output("--tile", 64, "--halo", 5), (padded - means)[:, :-1])

    def test_volumes_whole_and_slice_by_slice(self):
        volume = RANDOM.integers(0, 255, (45, 37, 50), np.uint8)
        self.nrrd("volume.nrrd", volume)
        flat = self.output(image="volume.nrrd")
        self.assertNear(flat, filtered(volume, KERNEL[:, :, None]))
        kernel = RANDOM.normal(size=(1, 1, 3, 5, 3)).astype(np.float32)
        self.write("net.onnx", onnx.convolution([*ANY, None], kernel))
        self.assertNear(self.output("--tile", 32, image="volume.nrrd"), filtered(volume, kernel)[0])

    def test_colour_with_its_channels_last_and_classes(self):
        colours = RANDOM.integers(0, 255, (40, 50, 3), np.uint8)
        tifffile.imwrite(self.folder / "rgb.tif", colours)
        self.write("net.onnx", onnx.network([1, None, None, 3], [onnx.node("Neg", ["in"], "out")]))
        found = self.output("--normalise", 255, "--classes", "c.nrrd", image="rgb.tif")
        self.assertNear(found, np.moveaxis(colours, -1, 0) / -255)
        np.testing.assert_array_equal(self.voxels("c.nrrd"), colours.argmin(-1))

    def test_packages_bring_their_normalisation(self):
        self.write("rdf.yaml", OLD)
        low, high = np.percentile(IMAGE, [2, 90])
        expected = 1 / (1 + np.exp(-filtered((IMAGE - low) / (high - low))))
        self.assertNear(self.output(model=".")[:, :-3, :-3], expected[:, :-3, :-3])
        with zipfile.ZipFile(self.folder / "new.zip", "w", zipfile.ZIP_DEFLATED) as package:
            package.writestr("folder/bioimageio.yaml", "\ufeff" + NEW.replace("\n", "\r\n"))
            package.write(self.folder / "net.onnx", "folder/net.onnx")
        clipped = IMAGE.clip(10, 150)
        powers = np.exp(filtered((clipped - clipped.mean()) / clipped.std()) * [[[2]], [[3]]])
        self.assertNear(self.output(model="new.zip")[..., :-3], (powers / powers.sum(0))[..., :-3])

    def test_a_project_holds_the_network_and_its_data_file(self):
        self.write("net.onnx", onnx.convolution(ANY, KERNEL, file="net.onnx.data"))
        self.write("net.onnx.data", KERNEL.tobytes())
        self.assertNear(self.output("--save-project", "p.voxcal"), filtered(IMAGE))
        for name in ("net.onnx", "net.onnx.data"):
            (self.folder / name).unlink()
        self.cli("run", "p.voxcal", "-o", "again")

    def test_a_network_reads_no_other_file(self):
        self.write("notes.txt", KERNEL.tobytes())
        self.assertIn("bad.onnx", self.refused(onnx.convolution(ANY, KERNEL, file="notes.txt")))

    def test_what_does_not_fit_is_told_why(self):
        same = [onnx.node("Neg", ["in"], "out")]
        halved = onnx.node("MaxPool", ["in"], "out", kernel_shape=[2, 2], strides=[2, 2])
        for data, cause in (
            (onnx.network([1, 3, None, None], same), "takes 3 channels, and the image has 1"),
            (onnx.network([*ANY, None], same), "for volumes, and this image is 2D"),
            (onnx.network([None], same), "not one 2D or 3D image"),
            (onnx.network(ANY, [halved]), "turns 512 voxels along x into 256"),
            (onnx.network(ANY, [onnx.node("Flatten", ["in"], "out")]), "is no image"),
            (onnx.convolution(ANY, KERNEL)[:-30], "no ONNX network"),
            (b"", "no ONNX network"),
        ):
            self.assertIn(cause, self.refused(data))
        for text, cause in (
            (OLD.replace("onnx:", "torchscript:"), "no ONNX weights"),
            (OLD.replace("net.onnx", "../gone.onnx"), '"gone.onnx" are not with it'),
            (OLD.replace("sigmoid", "stardist"), '"stardist", which is not supported'),
            (OLD.replace("inputs", "input"), "not that of a bioimage.io model"),
            (OLD + "]", "not valid YAML"),
        ):
            self.assertIn(cause, self.refused(text, name="bad.yaml"))
        self.assertIn("no ZIP archive", self.refused(b"PK", name="bad.zip"))


if __name__ == "__main__":
    main()
