"""The segment and models commands, and the names in TotalSegmentator's files."""

import http.server
import os
import threading

import nibabel
import numpy as np
from case import main
from image_case import ImageCase

Z, Y, X = np.indices((24, 50, 60))
BALL = (X - 22) ** 2 + (Y - 25) ** 2 + (2 * (Z - 12)) ** 2 <= 12**2
OTHER = (X - 48) ** 2 + (Y - 25) ** 2 + (2 * (Z - 12)) ** 2 <= 8**2


class SegmentTest(ImageCase):
    def save(self, name, values, extension=None):
        image = nibabel.Nifti1Image(values.T, np.diag([1, 1, 2, 1]))
        if extension:
            image.header.extensions.append(nibabel.nifti1.Nifti1Extension(6, b"a comment"))
            image.header.extensions.append(nibabel.nifti1.Nifti1Extension(0, extension.encode()))
        nibabel.save(image, self.folder / name)
        return name

    def segment(self, *words):
        scan = self.save("scan.nii", (100 * BALL + 60 * OTHER).astype(np.int16))
        return self.cli("segment", scan, "-o", "mask.nii", *words), self.voxels("mask.nii")

    def test_a_point_a_box_and_strokes(self):
        report, mask = self.segment("--point", "20,24,11", "--save-project", "p.voxcal")
        np.testing.assert_array_equal(mask, BALL)
        self.assertEqual(
            [report[key] for key in ("voxels", "mean", "longest")], [BALL.sum(), 100, 24]
        )
        self.assertEqual(self.cli("run", "p.voxcal", "-o", "again")["objects"], 1)
        np.testing.assert_array_equal(self.segment("--box", "9,12,35,38", "--slice", 12)[1], BALL)
        strokes = np.zeros(BALL.shape, np.uint8)
        strokes[12, 25, 18:26], strokes[12, 5], strokes[12, 25, 46:50] = 1, 2, 7
        found = self.segment("--strokes", self.save("strokes.nii", strokes))[1]
        np.testing.assert_array_equal(found, BALL + 2 * OTHER)

    def test_prompts_that_cannot_be_meant(self):
        scan = self.save("scan.nii", BALL.astype(np.uint8))
        for words, cause in (
            (["--point", "20,24"], "is a volume"),
            (["--point", "20,24,24"], "outside the image"),
            (["--box", "9,12,9,38", "--slice", 3], "no area"),
            (["--strokes", self.save("s.nii", 2 * BALL.astype(np.uint8))], "no label 1"),
            (["--point", "2,2,2", "--point", "2,2,3", "--method", "sam"], "one slice"),
        ):
            self.assertIn(cause, self.refusal("segment", scan, "-o", "mask.nii", *words))
        for words in ([], ["--point", "1"], ["--point", "a,b"]):
            self.assertEqual(self.call("segment", scan, "-o", "mask.nii", *words).returncode, 2)

    def test_labels_have_the_names_in_their_header(self):
        names = {1: "spleen", 2: "kidney_right", 5: "liver"}
        table = "".join(f'<Label Key="{k}"><![CDATA[{n}]]></Label>' for k, n in names.items())
        xml = f"<CaretExtension><VolumeInformation><LabelTable>{table}</LabelTable></VolumeInformation></CaretExtension>"
        labels = (5 * BALL + OTHER).astype(np.uint8)
        self.cli("measure", self.save("organs.nii.gz", labels, xml), "-o", "organs.csv")
        rows = [(row["name"], row["longest"]) for row in self.rows("organs.csv")]
        self.assertEqual(rows, [("spleen", "16"), ("liver", "24")])
        np.testing.assert_array_equal(self.voxels("organs.nii.gz", "--label", "liver"), BALL)
        np.testing.assert_array_equal(self.voxels(self.save("cut.nii", labels, xml[:90])), labels)

    def test_a_failed_download_names_its_cause_and_leaves_nothing(self):
        class Hub(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                kind = self.path.split("/")[1]
                self.send_response(404 if kind == "missing" else 200)
                self.send_header("Content-Length", "9000" if kind == "cut" else "4")
                self.end_headers()
                self.wfile.write(b"junk")

            def log_message(self, *_):
                pass

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Hub))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)

        def refusal(kind, *words):
            hub = f"http://127.0.0.1:{server.server_port}/{kind}"
            own = {
                "XDG_CACHE_HOME": str(self.folder / "cache"),
                "HF_ENDPOINT": hub,
                "no_proxy": "*",
            }
            done = self.call(*words, env=os.environ | own)
            self.assertEqual(done.returncode, 1)
            self.assertFalse((self.folder / "cache").exists())
            return done.stderr.decode()

        for kind, cause in (("missing", "404"), ("cut", "8996 bytes"), ("other", "checksum")):
            self.assertIn(cause, refusal(kind, "models", "get", "sam"))
        self.write("model.safetensors", "junk")
        self.assertIn("checksum", refusal("", "models", "get", "sam", "--from", "."))
        words = ["--method", "sam", "--point", "2,2,2", "-o", "mask.nii"]
        scan = self.save("scan.nii", BALL.astype(np.uint8))
        self.assertIn("models get sam", refusal("", "segment", scan, *words))


if __name__ == "__main__":
    main()
