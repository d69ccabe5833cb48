"""Under a memory limit, an input that does not fit is refused and the others are measured."""

import json
import resource

import numpy as np
import tifffile
from case import Case, main


class LimitsTest(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "in").mkdir()
        for name, side in (("large", 12000), ("small", 50)):
            mask = np.zeros((side, side), np.uint8)
            mask[10:20, 10:20] = 1
            tifffile.imwrite(self.folder / f"in/{name}.tif", mask, compression="zlib")
        # This step cannot work in tiles.
        self.cli("skeleton", "in/small.tif", "-o", "d.nrrd", "--save-project", "p.voxcal")

    def check_study(self, *flags, **options):
        done = self.call("run", "p.voxcal", "in", "-o", "out", "--device", "cpu", *flags, **options)
        self.assertEqual((done.returncode, json.loads(done.stdout)["failed"]), (1, 1), done.stderr)
        large, small = self.rows("out/summary.csv")
        self.assertRegex(large["status"], r"needs \d+ MB more memory, .* the program may use")
        self.assertEqual(small["status"], "ok")

    def test_a_typed_limit(self):
        self.check_study("--memory", 500)

    def test_a_limit_of_the_shell(self):
        limit = (700_000_000, 700_000_000)
        self.check_study(
            "--threads", 2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, limit)
        )

    def test_a_format_that_needs_the_whole_image_says_so(self):
        message = self.refusal("convert", "in/large.tif", "-o", "copy.mha", "--memory", 250)
        self.assertRegex(message, r"Cannot write .* needs the whole image in memory")

    def test_auto_says_why_it_took_the_cpu(self):
        words = ("distance", "in/small.tif", "-o", "d.nrrd")
        printed = json.loads(self.call(*words, env={"CUDA_VISIBLE_DEVICES": ""}).stdout)
        self.assertEqual(printed["device"], "cpu")
        self.assertIn("CUDA is not available: ", printed["device_reason"])
        self.assertNotIn("device_reason", self.cli(*words, "--device", "cpu"))


if __name__ == "__main__":
    main()
