"""Steps that are Python functions, in commands and batches."""

import json
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import tifffile
from case import Case, main
from skimage import measure

HEAD = "import os, time\nfrom typing import *\nimport numpy as np\nimport voxcaliper as vx\n"
ABOVE = """
@vx.step
def above(image: vx.Image, level: Annotated[float, vx.Range(0, 255)] = 100) -> tuple[vx.Mask, vx.Numbers]:
    print("Printing does no harm.")
    if image[0, 0] == 1:
        raise ValueError("no good")
    if image[0, 0] == 2:
        os.abort()
    return image > level, {"bright": (image > level).sum(), "nothing": np.nan}
"""


class PlugIns(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "in").mkdir()
        self.scripts = self.folder / "home/voxcaliper/plugins"
        self.scripts.mkdir(parents=True)
        settings = {
            "XDG_CONFIG_HOME": str(self.folder / "home"),
            "VOXCALIPER_PYTHON": sys.executable,
        }
        self.enterContext(mock.patch.dict(os.environ, settings))
        self.image = np.full((40, 60), 10, np.uint8)
        self.image[10:16, 10:15], self.image[25:29, 40:50] = 200, 120
        tifffile.imwrite(self.folder / "in/a.tif", self.image)
        self.install(ABOVE)

    def install(self, text, name="mine.py"):
        (self.scripts / name).write_text(HEAD + text)

    def project(self):
        """The plug-in's mask, and two steps that read it."""
        self.cli(
            "py_above", "in/a.tif", "--level", 150, "-o", "m.tif", "--save-project", "p.voxcal"
        )
        stored = json.loads((self.folder / "p.voxcal").read_text())
        stored["steps"].append(
            {"id": "components", "operation": "components", "inputs": {"mask": "py_above.mask"}}
        )
        (self.folder / "p.voxcal").write_text(json.dumps(stored))
        return stored

    def test_arguments_arrive_as_declared(self):
        self.install("""
@vx.step
def echo(all: vx.Channels, spacing: vx.Spacing, other: vx.Mask, n: int = 2, way: Literal["a", "b"] = "a",
         flip: bool = False, note: str = "", reach: vx.Length = 1.5) -> tuple[vx.Image, vx.Table]:
    all[...] *= 2
    seen = repr((all.shape, all.dtype.name, spacing, other.dtype.name, int(other.sum()), n, way, flip, note, reach))
    return all[..., 1], {"seen": [seen], "number": [np.inf]}
""")
        volume = np.random.default_rng(1).integers(0, 99, (3, 2, 20, 30), np.uint16)
        tifffile.imwrite(self.folder / "v.tif", volume, imagej=True, metadata={"axes": "ZCYX"})
        tifffile.imwrite(
            self.folder / "m.tif",
            np.ones((3, 20, 30), np.uint8),
            imagej=True,
            metadata={"axes": "ZYX"},
        )
        flags = [
            "--spacing",
            "1,2,3",
            "--unit",
            "mm",
            "--n",
            7,
            "--way",
            "b",
            "--flip",
            "--note",
            "é",
        ]
        self.cli(
            "py_echo",
            "v.tif",
            "--other",
            "m.tif",
            *flags,
            "-o",
            "o.tif",
            "--save-project",
            "p.voxcal",
        )
        np.testing.assert_array_equal(tifffile.imread(self.folder / "o.tif"), 2 * volume[:, 1])
        self.cli("run", "p.voxcal", "-o", "out")
        seen = ((3, 20, 30, 2), "uint16", (3.0, 2.0, 1.0), "bool", 1800, 7, "b", True, "é", 1.5)
        self.assertEqual(
            self.rows("out/py_echo.table.csv"), [{"seen": repr(seen), "number": "inf"}]
        )

    def test_a_batch_survives_an_exception_and_a_crash(self):
        self.project()
        for name, corner in (("b", 1), ("c", 2), ("d", 3)):
            self.image[0, 0] = corner
            tifffile.imwrite(self.folder / f"in/{name}.tif", self.image)
        self.refusal("run", "p.voxcal", "in", "-o", "out")
        first, raised, crashed, last = self.rows("out/summary.csv")
        self.assertEqual(
            [(row["bright"], row["count"]) for row in (first, last)], [("30", "1")] * 2
        )
        self.assertRegex(
            raised["status"], r'^Above failed: ValueError: no good\n(.|\n)*mine.py", line 10'
        )
        self.assertRegex(
            crashed["status"], r'^Above failed: Python crashed(.|\n)*mine.py", line 12'
        )

    def test_a_hang_ends_with_its_place(self):
        self.install(
            "@vx.step(timeout=0.3)\ndef stuck(image: vx.Image) -> vx.Image:\n    sum(range(10**15))"
        )
        self.assertRegex(
            self.refusal("py_stuck", "in/a.tif", "-o", "o.tif"), r'timeout(.|\n)*mine.py", line 7'
        )

    def test_changed_code_is_not_resumed(self):
        self.project()
        words = ("run", "p.voxcal", "in", "-o", "out", "--resume")
        self.assertEqual([self.cli(*words)["resumed"] for _ in range(2)], [0, 1])
        self.install(ABOVE.replace("> level", "> level / 2"))
        self.assertEqual(self.cli(*words)["resumed"], 0)
        self.assertEqual(self.rows("out/summary.csv")[0]["count"], "2")

    def test_a_changed_helper_is_not_resumed(self):
        (self.scripts / "lab/tools").mkdir(parents=True)
        helpers = ["helper.py", "_hidden.py", "lab/__init__.py", "lab/tools/deep.py"]
        for name in helpers:
            self.install("ADDED = 0", name)
        imports = "import helper, _hidden, lab.tools.deep\n"
        added = "sum(each.ADDED for each in (helper, _hidden, lab, lab.tools.deep))"
        self.install(imports + ABOVE.replace("np.nan", added))
        self.project()
        words = ("run", "p.voxcal", "in", "-o", "out", "--resume")
        self.cli(*words)
        for changed, name in enumerate(helpers, 1):
            self.install("ADDED = 1", name)
            self.cli(*words)
            self.assertEqual(self.rows("out/summary.csv")[0]["nothing"], str(changed))

    def test_a_project_keeps_the_defaults_that_it_was_saved_with(self):
        self.cli("py_above", "in/a.tif", "-o", "m.tif", "--save-project", "p.voxcal")
        self.install(ABOVE.replace("= 100", "= 150"))
        self.assertEqual(self.cli("run", "p.voxcal", "-o", "out")["bright"], 70)

    def test_a_missing_or_changed_one_is_named_and_its_step_is_kept(self):
        self.project()
        self.cli("run", "p.voxcal", "-o", "out", "--save-project", "p.voxcal")
        steps = json.loads((self.folder / "p.voxcal").read_text())["steps"]
        for text, cause in (
            ("", "is not installed"),
            ("def (", "is not installed, or does not load"),
            (ABOVE.replace("level", "height"), "has changed"),
        ):
            self.install(text)
            self.assertIn(
                f'"above" {cause}',
                self.refusal("run", "p.voxcal", "-o", "out", "--save-project", "q.voxcal"),
            )
            self.assertEqual(json.loads((self.folder / "q.voxcal").read_text())["steps"], steps)

    def test_code_beside_a_project_is_never_run(self):
        self.project()
        (self.scripts / "mine.py").unlink()
        for name in (
            "above",
            "py_above",
            "numpy",
            "json",
            "linecache",
            "sitecustomize",
            "voxcaliper",
        ):
            (self.folder / f"{name}.py").write_text(
                f"open({str(self.folder / 'ran')!r}, 'w')\n{HEAD}{ABOVE}"
            )
        self.assertIn("not installed", self.refusal("run", "p.voxcal", "-o", "out"))
        self.assertFalse((self.folder / "ran").exists())

    def test_faults_are_listed_and_spare_the_rest(self):
        self.install("import absent_package", "a.py")
        self.install("def (", "b.py")
        self.install("@vx.step\ndef bare(image, level=3): ...", "c.py")
        self.install(ABOVE, "twice.py")
        done = self.call("plugins")
        self.assertEqual(json.loads(done.stdout)["steps"], ["py_above"])
        for words in (
            "a.py does not load: ModuleNotFoundError",
            "b.py does not load: SyntaxError",
            "bare in c.py cannot be used: image needs a type",
            "Another step has that name",
        ):
            self.assertIn(words, done.stderr.decode())
        with mock.patch.dict(os.environ, VOXCALIPER_PYTHON="/no/python"):
            self.assertIn('"/no/python" does not start', self.refusal("plugins"))

    def test_wrong_results_are_refused(self):
        for kind, value, cause in (
            ("Mask", "image[1:]", "input's shape"),
            ("Mask", "image / 255", "whole numbers"),
            ("Labels", "-1 * image.astype(int)", "from 0"),
            ("Image", "None", "must return"),
        ):
            self.install(f"@vx.step\ndef odd(image: vx.Image) -> vx.{kind}:\n    return {value}")
            self.assertIn(cause, self.refusal("py_odd", "in/a.tif", "-o", "o.tif"))

    def test_an_entry_point(self):
        about = self.folder / "site/lab-1.0.dist-info"
        about.mkdir(parents=True)
        (about / "METADATA").write_text("Metadata-Version: 2.1\nName: lab\nVersion: 1.0\n")
        (about / "entry_points.txt").write_text("[voxcaliper.steps]\nlab = lab_steps\n")
        (self.scripts / "mine.py").rename(self.folder / "site/lab_steps.py")
        with mock.patch.dict(os.environ, PYTHONPATH=str(self.folder / "site")):
            self.assertEqual(self.cli("py_above", "in/a.tif", "-o", "o.tif")["bright"], 70)

    def test_the_example(self):
        shutil.copy(Path(__file__).parents[2] / "docs/examples/blobs.py", self.scripts)
        self.cli("py_sauvola", "in/a.tif", "-o", "o.tif")
        np.testing.assert_array_equal(
            tifffile.imread(self.folder / "o.tif"), measure.label(self.image > 10)
        )


if __name__ == "__main__":
    main()
