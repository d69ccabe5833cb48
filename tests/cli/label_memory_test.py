"""Memory follows the image and the number of labels, and not their values."""

import os
import subprocess

import numpy as np
import tifffile
from case import CLI, Case, main


class Measuring(Case):
    def peak_megabytes(self, labels, command, output):
        tifffile.imwrite(self.folder / "labels.tif", labels.astype(np.uint32))
        words = [CLI, command, "labels.tif", "-o", output, "--quiet", "--device", "cpu"]
        with subprocess.Popen(words, cwd=self.folder) as child:
            _, status, usage = os.wait4(child.pid, 0)
        self.assertEqual(status, 0)
        return usage.ru_maxrss / 1024


class LabelMemoryTest(Measuring):
    def test_a_high_label_takes_no_more_than_a_low_one(self):
        for command, output in [("vectorize", "out.json"), ("measure", "out.csv")]:
            low, high = (
                self.peak_megabytes(np.eye(8) * label, command, output) for label in (1, 4e9)
            )
            self.assertLess(high, low + 20, command)
        self.assertEqual(self.rows("out.csv")[0]["label"], "4000000000")

    def test_a_high_label_is_converted(self):
        for output in ("out.stl", "out.ply", "out.csv"):
            self.peak_megabytes(np.eye(8) * 4e9, "convert", output)
        self.assertEqual(self.rows("out.csv")[0]["label"], "4000000000")


if __name__ == "__main__":
    main()
