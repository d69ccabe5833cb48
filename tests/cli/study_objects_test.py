"""A batch's table of all objects, and its columns from the inputs' names."""

import numpy as np
import tifffile
from array_case import ArrayCase
from case import main


class AllObjects(ArrayCase):
    def setUp(self):
        super().setUp()
        names = ["=drug/A1_1.tif", "=drug/A2_1.tif", '<b>,"c"/B1_x_y.ome.tif', "odd.tif"]
        for count, name in enumerate(names, 1):
            image = np.zeros((2, 20, 60), np.uint8)
            for i in range(count):
                image[:, 5:10, 3 + 10 * i : 6 + 11 * i] = 200
            (self.folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            channels = image if count == 3 else image[0]
            about = {"axes": "CYX" if count == 3 else "YX"}
            tifffile.imwrite(self.folder / "in" / name, channels, metadata=about)
        self.words = ("run", "--task", "shapes", "in", "--fields", "{condition}/{label}_*")

    def test_rows_carry_their_inputs_and_conditions(self):
        found = self.cli(*self.words, "-o", "out")
        self.assertIn("odd.tif", " ".join(found["notices"]))
        rows = self.rows("out/objects.csv")
        seen = [(row["condition"], row["input_label"], row["label"], row["mean_1"]) for row in rows]
        self.assertEqual(len(seen), 10)
        self.assertIn(("'=drug", "A2", "2", ""), seen)
        self.assertIn(('<b>,"c"', "B1", "3", "200"), seen)
        self.assertEqual(
            [row["volume"] for row in rows if row["input"] == "odd.tif"], ["15", "20", "25", "30"]
        )
        self.assertEqual(
            sorted(row["label"] for row in self.rows("out/summary.csv")), ["", "A1", "A2", "B1"]
        )
        report = (self.folder / "out/report.html").read_text()
        self.assertIn("=drug: Mean 1.5, SD 0.7071, median 1.5; 2 inputs", report)
        self.assertEqual(report.count("<img"), 4)
        self.assertNotIn("<b>,", report)

    def test_shards_give_the_same_table(self):
        self.cli(*self.words, "-o", "whole")
        for shard in (1, 2):
            self.cli(*self.words, "--shard", f"{shard}/2", "-o", f"part{shard}")
        self.cli("merge", "part1", "part2", "-o", "merged")
        self.assertEqual(self.rows("merged/objects.csv"), self.rows("whole/objects.csv"))

    def test_an_edited_table_is_not_replaced(self):
        self.cli(*self.words, "-o", "out")
        self.cli(*self.words, "-o", "out")
        (self.folder / "out/objects.csv").write_text("mine")
        self.assertIn("objects.csv", self.refusal(*self.words, "-o", "out"))
        self.assertEqual((self.folder / "out/objects.csv").read_text(), "mine")

    def test_a_pattern_that_cannot_work_is_refused(self):
        for pattern, cause in {
            "well": "names no column",
            "{a}{b}": "between them",
            "{a}_{a}": "of its own",
            "{a": "of its own",
            "{a}-{b}": "No input's name fits",
        }.items():
            self.assertIn(cause, self.refusal(*self.words[:-1], pattern, "-o", "out"))


if __name__ == "__main__":
    main()
