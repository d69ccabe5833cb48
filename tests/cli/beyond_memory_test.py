"""Images that do not fit under --memory are measured in tiles, with the same results."""

import filecmp
import json
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import nibabel
import numpy as np
import tifffile
from case import CLI, Case, main
from scipy import ndimage

CAP = ("--memory", 100)


def blobs(side, axes=3):
    """Bytes, which repeat every 128 voxels."""
    noise = np.random.default_rng(1).random((128,) * axes, np.float32)
    block = ndimage.gaussian_filter(noise, 5, mode="wrap")
    block = (255 * (block - block.min()) / np.ptp(block)).astype(np.uint8)
    return np.tile(block, (side // 128,) * axes)


class BeyondMemoryTest(Case):
    def save(self, name, values):
        affine = np.diag([0.683594, 0.683594, 1.25, 1])
        nibabel.save(nibabel.Nifti1Image(values.T, affine), self.folder / name)

    def capped(self, *words):
        """The keys of a call that works in tiles, and that stays within the cap."""
        call = [CLI, *map(str, (*words, *CAP)), "--json"]
        peak = 0
        with subprocess.Popen(call, cwd=self.folder, stdout=subprocess.PIPE) as process:
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = max([peak, *map(int, re.findall(r"RssAnon:\s*(\d+)", status))])
                time.sleep(0.002)
            printed = process.stdout.read()
        self.assertEqual(process.returncode, 0)
        self.assertLess(1024 * peak, 100e6)
        keys = json.loads(printed)
        self.assertIn(
            "cropped box" if words[0] == "crop" else "in tiles", " ".join(keys["notices"])
        )
        return keys

    def check_alike(self, command, *words, ending):
        tiled = self.capped(command, *words, "-o", f"tiled{ending}")
        whole = self.cli(command, *words, "-o", f"whole{ending}")
        self.assertNotIn("in tiles", " ".join(whole["notices"]))
        self.assertTrue(
            filecmp.cmp(*(self.folder / f"{name}{ending}" for name in ("tiled", "whole")), False)
        )
        for key in whole.keys() - {"notices", "compute_ms"}:
            if key == "mean":
                self.assertAlmostEqual(tiled[key], whole[key], 11)
            else:
                self.assertEqual(tiled[key], whole[key], key)
        return whole

    def test_512_cubed_under_100_megabytes(self):
        values = blobs(512)
        self.save("scan.nii.gz", values)
        self.check_alike("distance", "scan.nii.gz", "--threshold", "auto", ending=".nii")
        keys = self.check_alike("components", "scan.nii.gz", "--threshold", 160, ending=".nrrd")
        self.assertEqual(keys["count"], ndimage.label(values > 160)[1])
        self.check_alike(
            "measure", "whole.nrrd", "--image", "scan.nii.gz", "--no-hull", ending=".csv"
        )

    def test_work_that_outgrows_the_memory_moves_to_tiles(self):
        self.save("scan.nii", blobs(256))
        self.check_alike("thickness", "scan.nii", "--threshold", 170, ending=".tif")
        self.check_alike("split", "scan.nii", "--threshold", 170, ending=".nii")

    def test_a_tiled_pyramid_past_65536_pixels(self):
        values = np.tile(blobs(512, 2), (2, 140))
        with tifffile.TiffWriter(self.folder / "wide.ome.tif") as file:
            file.write(values, tile=(256, 256), compression="zlib", subifds=1)
            file.write(values[::4, ::4], tile=(256, 256), compression="zlib", subfiletype=1)
        keys = self.capped("components", "wide.ome.tif", "--threshold", 160, "-o", "labels.tif")
        expected, count = ndimage.label(values > 160)
        self.assertEqual(keys["count"], count)
        np.testing.assert_array_equal(tifffile.imread(self.folder / "labels.tif"), expected)

    def test_boxes_of_every_layout_of_tiff(self):
        grey = blobs(6400, 2)
        colour = np.stack([grey, grey.T, 255 - grey], -1)[:3300, :3500]
        layouts = {
            "strips": (grey, {"rowsperstrip": 50, "compression": "zlib"}),
            "one strip": (grey, {"rowsperstrip": 6400, "compression": "zlib"}),
            "tiles": (colour, {"tile": (48, 80)}),
            "planes": (np.moveaxis(colour, -1, 0), {"tile": (64, 64), "photometric": "rgb"}),
            "channels": (
                np.stack([grey, grey.T]),
                {"tile": (64, 64), "ome": True, "metadata": {"axes": "CYX"}},
            ),
        }
        box = ("--first-x", 333, "--last-x", 1500, "--first-y", 777, "--last-y", 2001)
        for name, (values, options) in layouts.items():
            with self.subTest(name):
                tifffile.imwrite(self.folder / "in.tif", values, **options)
                self.capped("crop", "in.tif", *box, "-o", "part.tif")
                expected = colour if name == "planes" else values
                expected = (
                    expected[:, 777:2002, 333:1501]
                    if name == "channels"
                    else expected[777:2002, 333:1501]
                )
                np.testing.assert_array_equal(tifffile.imread(self.folder / "part.tif"), expected)

    def test_zarr_is_written_in_shards_with_levels(self):
        values = blobs(384)[:150, :300].astype(np.int16) - 100
        self.save("scan.nii", values)
        self.cli("convert", "scan.nii", "-o", "scan.ome.zarr", *CAP)
        self.cli("convert", "scan.ome.zarr", "-o", "back.tif")
        np.testing.assert_array_equal(tifffile.imread(self.folder / "back.tif"), values)
        keys = self.cli("info", "scan.ome.zarr", *CAP)
        self.assertEqual((keys["min"], keys["max"]), (values.min(), values.max()))
        np.testing.assert_allclose(keys["spacing"], [0.683594, 0.683594, 1.25], 1e-6)
        self.assertEqual(keys["unit"], "mm")
        # The slices are thicker than the pixels, so they are halved one level later.
        self.cli("convert", "scan.ome.zarr/1", "-o", "half.tif")
        means = np.floor(values.reshape(150, 150, 2, 192, 2).mean((2, 4)) + 0.5)
        np.testing.assert_array_equal(tifffile.imread(self.folder / "half.tif"), means)

    def test_a_zarr_states_the_range_and_unit_of_its_values(self):
        # The cube's middle is at odd indices, which the coarser levels leave out.
        mask = np.zeros((40, 256, 256), np.uint8)
        mask[10:21, 10:21, 10:21] = 1
        self.save("cube.nii", mask)
        self.cli("distance", "cube.nii", "-o", "depth.ome.zarr")
        group = json.loads((self.folder / "depth.ome.zarr/zarr.json").read_text())
        window = group["attributes"]["ome"]["omero"]["channels"][0]["window"]
        np.testing.assert_allclose([window["max"], window["end"]], 6 * 0.683594, 1e-6)
        self.assertEqual(self.cli("info", "depth.ome.zarr")["value_unit"], "mm")

    def test_only_a_zarr_is_replaced_and_never_the_input(self):
        self.save("scan.nii", blobs(128))
        (self.folder / "mine.zarr").mkdir()
        (self.folder / "mine.zarr/notes.txt").write_text("mine")
        self.assertIn("is not a Zarr", self.refusal("convert", "scan.nii", "-o", "mine.zarr"))
        self.cli("smooth", "scan.nii", "-o", "a.zarr")
        self.cli("convert", "scan.nii", "-o", "a.zarr")
        self.assertEqual(self.cli("info", "a.zarr")["type"], "uint8")
        self.assertIn("is an input", self.refusal("smooth", "a.zarr", "-o", "a.zarr"))
        self.assertEqual(sorted(os.listdir(self.folder)), ["a.zarr", "mine.zarr", "scan.nii"])

    def test_a_kill_leaves_no_scratch_file_and_no_output(self):
        self.save("scan.nii", blobs(384))
        scratch = self.folder / "scratch"
        scratch.mkdir()
        words = ("smooth", "scan.nii", "-o", "out.zarr", *CAP)
        env = os.environ | {"VOXCALIPER_SCRATCH": str(scratch)}
        with subprocess.Popen([CLI, *map(str, words)], cwd=self.folder, env=env) as process:
            while process.poll() is None and not list(self.folder.glob(".voxcaliper-*/new/0")):
                time.sleep(0.005)
            process.kill()
        self.assertEqual(process.returncode, -signal.SIGKILL)
        self.assertFalse((self.folder / "out.zarr").exists())
        # A tile that was slow waits there for the next run, so this depends on the machine's load.
        self.assertLessEqual(set(os.listdir(scratch)), {f"voxcaliper-resume-{os.geteuid()}"})
        self.assertEqual(self.call(*words, env=env).returncode, 0)
        self.assertEqual(os.listdir(scratch), [])
        self.assertEqual(sorted(os.listdir(self.folder)), ["out.zarr", "scan.nii", "scratch"])

    def test_a_killed_run_resumes(self):
        rows, columns = np.ogrid[:1800, :1800]
        discs = np.hypot(rows % 30 - 15, columns % 30 - 15) < 9
        self.save("discs.nii", ndimage.gaussian_filter(200 * discs.astype(np.uint8), 1))
        self.save("scan.nii", blobs(256))
        scratch = self.folder / "scratch"
        scratch.mkdir()
        env = os.environ | {"VOXCALIPER_SCRATCH": str(scratch)}

        def tiles():
            """Their records, the oldest first. Smaller files hold only the tiles' shape."""
            files = sorted(scratch.glob("*/*/*"), key=os.path.getmtime)
            return [file for file in files if file.stat().st_size > 88 and not file.suffix]

        for words in (("nuclei", "discs.nii"), ("vesselness", "scan.nii")):
            with self.subTest(words[0]):
                call = [CLI, *map(str, (*words, "-o", "out.nii", *CAP))]
                with subprocess.Popen(call, cwd=self.folder, env=env) as process:
                    while process.poll() is None and len(tiles()) < 4:
                        time.sleep(0.005)
                    process.kill()
                first, *others = tiles()
                self.assertEqual(first.parent.parent.stat().st_mode & 0o777, 0o700)
                first.write_bytes(first.read_bytes()[:-1] + b"?")
                done = self.call(*call[1:], env=env)
                # The kill may have cut the last one off.
                self.assertRegex(
                    done.stderr.decode(), f"resumed: ({len(others)}|{len(others) - 1}) of"
                )
                self.cli(*words, "-o", "whole.nii")
                self.assertTrue(
                    filecmp.cmp(self.folder / "out.nii", self.folder / "whole.nii", False)
                )
                self.assertEqual(os.listdir(scratch), [])

    def test_a_full_disk_is_named_and_leaves_no_output(self):
        self.save("scan.nii", blobs(384))

        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

        done = self.call("smooth", "scan.nii", "-o", "out.zarr", *CAP, preexec_fn=limit_files)
        self.assertRegex(done.stderr.decode(), "annot keep scratch files .* VOXCALIPER_SCRATCH")
        done = self.call("convert", "scan.nii", "-o", "out.zarr", preexec_fn=limit_files)
        self.assertIn('Cannot write "out.zarr"', done.stderr.decode())
        self.assertEqual(os.listdir(self.folder), ["scan.nii"])

    def test_a_step_that_cannot_tile_offers_a_crop(self):
        self.save("scan.nii", blobs(384))
        message = self.refusal("skeleton", "scan.nii", "--threshold", 160, "-o", "s.nii", *CAP)
        self.assertRegex(message, "cannot work in tiles.*Crop")


if __name__ == "__main__":
    main()
