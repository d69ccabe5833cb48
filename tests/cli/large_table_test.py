"""A table's memory follows its numbers."""

import numpy as np
from case import main
from label_memory_test import Measuring


class LargeTableTest(Measuring):
    def test_a_measured_label_takes_under_a_kilobyte(self):
        few, many = (
            self.peak_megabytes(np.arange(1, count + 1).reshape(-1, 500), "measure", "out.csv")
            for count in (100_000, 200_000)
        )
        self.assertLess(many - few, 100)
        self.assertEqual((self.folder / "out.csv").read_bytes().count(b"\n"), 200_001)


if __name__ == "__main__":
    main()
