"""Registration of images whose true motion is known, and the margin between two scans."""

import json

import nibabel
import numpy as np
import tifffile
from ablations import ablation
from array_case import ArrayCase, places, smooth_noise
from case import main
from scipy import ndimage
from scipy.spatial.transform import Rotation


def texture(shape, seed):
    return smooth_noise(shape, seed, 2.5) + 2 * smooth_noise(shape, seed + 1, 7)


def turned(values, degrees, shift, bend=0.0):
    """The image as it is seen after the motion, and for each of its voxels the place before."""
    middle = (np.array(values.shape) - 1) / 2
    at = np.moveaxis(places(values.shape), 0, -1)
    axis = np.array([0, 0, 1] if values.ndim == 2 else [0.6, 0, 0.8])
    turn = Rotation.from_rotvec(axis * np.radians(degrees)).as_matrix()[
        : values.ndim, : values.ndim
    ]
    before = (at - middle) @ turn + middle + shift + bend * np.sin(at[..., ::-1] / 25)
    return ndimage.map_coordinates(values, np.moveaxis(before, -1, 0), mode="mirror"), before


class RegistrationTest(ArrayCase):
    def error_of(self, fixed, moving, before, *words):
        """The mean distance from the truth of the field that is written, in the middle."""
        files = self.array("f.nrrd", fixed), self.array("m.nrrd", moving)
        self.printed = self.cli("register", *files, "--field", "field.nrrd", *words)
        arrival = places(fixed.shape) + self.voxels("field.nrrd")[: fixed.ndim][::-1]
        back = [
            ndimage.map_coordinates(part, arrival, order=1) for part in np.moveaxis(before, -1, 0)
        ]
        middle = tuple(slice(side // 3, -side // 3) for side in fixed.shape)
        return np.linalg.norm(back - places(fixed.shape), axis=0)[middle].mean()

    def test_a_large_turn_is_found_in_inverted_contrast(self):
        fixed = texture((200, 240), 1)
        moving, before = turned(fixed, 110, [12, -17])
        self.assertLess(self.error_of(fixed, -moving, before, "--method", "rigid"), 0.2)
        self.assertAlmostEqual(self.printed["rotation"], 110, delta=0.2)

    def test_a_bent_volume_of_another_modality_is_followed_without_folds(self):
        fixed = texture((64, 72, 80), 2)
        moving, before = turned(fixed, 12, [3, -5, 4], bend=3)
        self.assertLess(self.error_of(fixed, np.abs(moving + 1), before), 0.5)
        self.assertGreater(self.printed["least_jacobian"], 0)

    def test_a_strongly_bent_picture_is_judged_after_it_is_bent_back(self):
        fixed = texture((300, 300), 5)
        moving, before = turned(fixed, 0, [0, 0], bend=7)
        self.assertLess(self.error_of(fixed, moving, before), 1.5)
        files = "f.nrrd", "m.nrrd"
        self.assertIn("agree", self.refusal("register", *files, "--method", "affine"))

    def test_a_shrunken_section_gets_the_best_rigid_fit_and_a_notice(self):
        fixed = texture((300, 300), 3)
        moving = ndimage.affine_transform(fixed, [1.2, 1.2], [-29.9, -41.9], mode="mirror")
        files = self.array("f.nrrd", fixed), self.array("m.nrrd", moving)
        done = self.call("register", *files, "--method", "rigid")
        self.assertIn(b"more than a shift and a turn", done.stdout + done.stderr)
        self.assertAlmostEqual(json.loads(done.stdout)["shift"], 10, delta=1.5)

    def test_a_mask_is_left_out(self):
        fixed = texture((160, 160), 3)
        moving, before = turned(fixed, 0, [2, 3])
        lesion = np.zeros(fixed.shape, bool)
        lesion[48:112, 48:112] = True
        moving[lesion] = turned(fixed, 0, [7, 3])[0][lesion]
        self.assertGreater(self.error_of(fixed, moving, before), 2)
        self.assertLess(
            self.error_of(fixed, moving, before, "--exclude", self.array("l.nrrd", lesion)), 1
        )

    def test_a_region_chooses_between_two_motions(self):
        fixed = texture((160, 240), 4)
        moving = turned(fixed, 0, [0, 3])[0]
        moving[:, :90] = turned(fixed, 0, [8, 0])[0][:, :90]
        files = self.array("f.nrrd", fixed), self.array("m.nrrd", moving), "--method", "rigid"
        region = self.array("r.nrrd", places(fixed.shape)[1] < 80)
        self.assertAlmostEqual(
            self.cli("register", *files, "--region", region)["shift"], 8, delta=0.3
        )

    def test_unrelated_images_fail_and_nothing_is_written(self):
        for shape in ((200, 200), (64, 64, 64)):
            files = self.array("f.nrrd", texture(shape, 5)), self.array("m.nrrd", texture(shape, 8))
            self.assertIn(
                "could not be registered", self.refusal("register", *files, "-o", "o.nrrd")
            )
            self.assertFalse((self.folder / "o.nrrd").exists())
        self.refusal(
            "run",
            "--task",
            "register",
            "f.nrrd",
            "m.nrrd",
            "--pattern",
            "f*",
            "--pattern",
            "m*",
            "-o",
            "study",
        )
        self.assertIn("could not be registered", self.rows("study/summary.csv")[0]["status"])

    def test_a_saved_transform_moves_an_image_as_its_numbers_say(self):
        fixed = texture((48, 56, 64), 6)
        moving = turned(fixed, 9, [2, 1, -3])[0]
        files = self.array("f.nrrd", fixed), self.array("m.nrrd", moving)
        moved = self.image_of("register", *files, "--method", "affine", "--transform", "t.tfm")
        text = (self.folder / "t.tfm").read_text()
        numbers = np.array(text.split("Parameters:")[1].split()[:12], float)
        matrix, offset = numbers[:9].reshape(3, 3)[::-1, ::-1], numbers[9:][::-1]
        inner = np.s_[12:-12, 12:-12, 12:-12]
        np.testing.assert_allclose(
            moved[inner],
            ndimage.affine_transform(moving, matrix, offset, order=1)[inner],
            atol=1e-3,
        )
        for name in ("t.mat", "U.TFM", "t.nrrd", "t.nii.gz"):
            self.cli("register", *files, "--method", "affine", "--transform", name)
            np.testing.assert_allclose(
                self.image_of("transform", *files, name)[inner], moved[inner], atol=1e-3
            )
        self.assertIn(
            "only a rigid or affine", self.refusal("register", *files, "--transform", "bent.tfm")
        )
        self.write("t.tfm", text[:90])
        self.assertIn("t.tfm", self.refusal("transform", *files, "t.tfm", "-o", "o.nrrd"))

    def test_labels_keep_their_values(self):
        labels = (places((30, 40))[1] // 10 * 7).astype(np.uint8)
        kind = "#Insight Transform File V1.0\nTransform: TranslationTransform_double_2_2\n"
        self.write("t.tfm", kind + "Parameters: 2.4 0\nFixedParameters:\n")
        moved = self.image_of("transform", *[self.array("l.nrrd", labels)] * 2, "t.tfm")
        np.testing.assert_array_equal(moved[:, :-3], labels[:, 2:-1])

    def drifting(self):
        scene = texture((140, 160), 7)
        return scene, [turned(scene, 3 * i, [2 * i, -3 * i])[0] for i in range(4)]

    def test_sections_are_lined_up_with_the_first(self):
        scene, slices = self.drifting()
        stack = self.array("s.nrrd", np.stack(slices))
        aligned = self.image_of("sections", stack)
        self.assertLess(np.abs(aligned - scene)[:, 35:-35, 35:-35].mean(), 0.06)

    def time_lapse(self, frames):
        axes = "TCYX" if np.ndim(frames) == 4 else "TYX"
        values = np.asarray(frames, np.float32)
        tifffile.imwrite(self.folder / "m.tif", values, imagej=True, metadata={"axes": axes})
        return "m.tif"

    def test_a_turning_time_lapse_is_held_to_its_first_frame(self):
        movie = self.time_lapse(self.drifting()[1])
        words = ["--set", "steady.method=rigid", "--all-times", "-o", "study"]
        self.cli("run", "--task", "steady", movie, *words)
        np.testing.assert_allclose(
            self.columns(next(self.folder.glob("study/**/times.csv")))["rotation"],
            [0, 3, 6, 9],
            atol=0.1,
        )

    def test_drift_is_followed_after_the_first_frame_has_faded(self):
        start, end = texture((140, 160), 7), texture((140, 160), 11)
        shares = np.linspace(0, np.pi / 2, 12)
        scenes = [np.cos(share) * start + np.sin(share) * end for share in shares]
        frames = [turned(scene, 0, [1.3 * i, -2.1 * i])[0] for i, scene in enumerate(scenes)]
        printed = self.cli("steady", self.time_lapse(frames), "--time", 11, "-o", "last.nrrd")
        np.testing.assert_allclose([printed["drift_x"], printed["drift_y"]], [23.1, -14.3], atol=1)

    def test_every_channel_and_time_point_is_written(self):
        scene = np.stack([np.zeros((140, 160)), texture((140, 160), 7)])
        scene[0, 60:80, 60:80] = 1
        movie = self.time_lapse([np.roll(scene, (2 * i, -3 * i), (1, 2)) for i in range(4)])
        for name in ("s.tif", "s.ome.tif", "s.nii.gz"):
            self.cli("steady", movie, "--channel", 1, "-o", name)
            if name.endswith("tif"):
                with tifffile.TiffFile(self.folder / name) as file:
                    self.assertEqual(file.series[0].axes, "TCYX")
                    written = file.asarray()
            else:
                written = (
                    nibabel.load(self.folder / name).get_fdata()[:, :, 0].transpose(2, 3, 1, 0)
                )
            self.assertEqual(written.shape, (4, 2, 140, 160))
            self.assertLess(np.abs(written - scene)[..., 15:-15, 15:-15].max(), 0.15)
        self.assertIn("time points", self.refusal("steady", movie, "-o", "s.nrrd"))

    def test_the_fixed_pattern_of_a_camera_does_not_hold_the_drift_back(self):
        cells = ndimage.gaussian_filter(1.0 * (smooth_noise((200, 220), 3, 8) > 1.5), 1.5)
        pattern = np.random.default_rng(1).normal(0, 0.05, cells.shape)
        for speed in (0.5, 4):
            frames = [ndimage.shift(cells, [0, speed * i], mode="mirror") for i in range(6)]
            movie = self.time_lapse(frames + pattern)
            printed = self.cli("steady", movie, "--time", 5, "-o", "s.tif")
            self.assertAlmostEqual(printed["drift_x"], 5 * speed, delta=0.3)

    def test_a_blank_frame_fails_alone(self):
        scene = texture((140, 160), 7)
        frames = [np.roll(scene, 3 * i, 1) * (i != 2) for i in range(4)]
        movie = self.time_lapse(frames)
        self.assertIn("time point 2", self.refusal("steady", movie, "-o", "s.tif"))
        self.assertFalse((self.folder / "s.tif").exists())
        printed = self.cli("steady", movie, "--time", 3, "-o", "s.tif")
        self.assertAlmostEqual(printed["drift_x"], 9, delta=0.2)

    def test_a_still_region_outweighs_moving_cells(self):
        scene = texture((140, 240), 7)
        frames = [np.roll(scene, 4 * i, 0) for i in range(4)]
        for i, frame in enumerate(frames):
            frame[:, :80] = np.roll(scene, -i, 0)[:, :80]
        region = self.array("r.nrrd", places(scene.shape)[1] < 70)
        words = [self.time_lapse(frames), "--time", 3, "-o", "s.tif"]
        self.assertGreater(self.cli("steady", *words)["drift_y"], 8)
        printed = self.cli("steady", *words, "--region", region)
        self.assertAlmostEqual(printed["drift_y"], -3, delta=0.3)

    def test_any_step_writes_all_times_of_a_folder_of_frames(self):
        frames = np.stack(self.drifting()[1]).astype(np.float32)
        (self.folder / "movie").mkdir()
        for time, frame in enumerate(frames):
            tifffile.imwrite(self.folder / f"movie/cells_t{time}.tif", frame)
        self.cli("threshold", "movie", "--level", 0.5, "--all-times", "-o", "masks.tif")
        np.testing.assert_array_equal(tifffile.imread(self.folder / "masks.tif") > 0, frames > 0.5)

    def test_ten_ablations_are_one_study(self):
        anatomy = 40 * texture((80, 96, 96), 9)
        margins = np.linspace(-2, 8, 10)
        (self.folder / "cases").mkdir()
        for case, margin in enumerate(margins):
            files = ablation(
                anatomy,
                1.5,
                np.array([60, 72, 72]),
                margin,
                case,
                3 * case + 3,
                1.5 * case + 1.5,
                case % 3,
            )
            for name, values in files.items():
                self.array(f"cases/{case}_{name}.nrrd", values, [1.5] * 3)
        patterns = [word for name in files for word in ("--pattern", f"*_{name}.nrrd")]
        self.cli("run", "--task", "ablation", "cases", *patterns, "-o", "study")
        table = self.columns("study/summary.csv")
        np.testing.assert_allclose(table["surface_min"], margins, atol=1)
        np.testing.assert_array_equal(table["deformable"], 0)
        self.assertEqual(len(list(self.folder.glob("study/results/*/overlay.png"))), 10)

    def test_bending_does_not_squeeze_the_zone(self):
        anatomy = 25 * texture((80, 96, 96), 9)
        files = ablation(anatomy, 1.5, np.array([60, 72, 72]), 6, 5, 11, 10, 2)
        (self.folder / "cases").mkdir()
        for name, values in files.items():
            self.array(f"cases/a_{name}.nrrd", values, [1.5] * 3)
        words = [word for name in files for word in ("--pattern", f"*_{name}.nrrd")]
        words += ["--set", "register.method=deformable", "-o", "study"]
        self.cli("run", "--task", "ablation", "cases", *words)
        np.testing.assert_allclose(self.columns("study/summary.csv")["surface_min"], 6, atol=1)

    def test_masks_in_place_of_the_scans_give_no_margin(self):
        files = ablation(40 * texture((60, 64, 64), 9), 1.5, np.array([45, 48, 48]), 3, 1, 8, 5)
        (self.folder / "cases").mkdir()
        for name in ("tumour", "zone"):
            self.array(f"cases/a_{name}.nrrd", files[name], [1.5] * 3)
        words = ["cases/a_tumour.nrrd", "cases/a_zone.nrrd", "--region", "cases/a_tumour.nrrd"]
        self.assertIn("this is a mask", self.refusal("register", *words, "--use", "around"))

    def test_swapped_scans_give_no_margin(self):
        files = ablation(40 * texture((64, 72, 72), 9), 1.5, np.array([48, 54, 54]), 1, 0, 3, 2)
        names = [self.array(f"a_{name}.nrrd", values, [1.5] * 3) for name, values in files.items()]
        names[:2] = names[1::-1]
        patterns = [word for name in names for word in ("--pattern", "*" + name[1:])]
        self.refusal("run", "--task", "ablation", *names, *patterns, "-o", "study")
        self.assertIn("swapped", self.rows("study/summary.csv")[0]["status"])

    def test_the_margin_between_smooth_balls_is_true_to_less_than_half_a_voxel(self):
        rng = np.random.default_rng(3)
        for spacing in ([1.5] * 3, [1] * 3, [2.5, 0.8, 0.8]):
            at = np.moveaxis(places([int(66 / step) for step in spacing], spacing), 0, -1)
            for margin, shift in ((-3, 2), (0.5, 2), (6, 2), (-1, 0), (4, 0), (6, 0)):
                centre, aside = 32 + rng.random(3), rng.uniform(-shift, shift, 3)
                target = np.linalg.norm(at - centre, axis=-1) <= 12
                zone = (
                    np.linalg.norm(at - centre - aside, axis=-1)
                    <= 12 + np.linalg.norm(aside) + margin
                )
                printed = self.cli(
                    "margin",
                    self.array("t.nrrd", target, spacing),
                    self.array("z.nrrd", zone, spacing),
                )
                self.assertAlmostEqual(printed["surface_min"], margin, delta=0.4 * max(spacing))
                self.assertEqual(printed["surface_uncertainty"], max(spacing))

    def test_no_margin_is_asked_for_at_the_capsule(self):
        at = places((50, 50, 50))
        radius = np.linalg.norm(at - 25, axis=0)
        organ = at[0] <= 31
        target, zone = radius <= 6, (radius <= 13) & organ
        files = self.array("t.nrrd", target), self.array("z.nrrd", zone)
        self.assertEqual(self.cli("margin", *files)["clears"], 0)
        printed = self.cli("margin", *files, "--organ", self.array("o.nrrd", organ & ~(radius < 4)))
        counted = target & ~ndimage.binary_erosion(target) & (at[0] <= 26)
        gaps = ndimage.distance_transform_edt(~(zone & ~ndimage.binary_erosion(zone)))[counted]
        self.assertEqual((printed["clears"], printed["uncovered_volume"]), (1, 0))
        np.testing.assert_allclose(
            [printed["min"], printed["median"]], [gaps.min(), np.median(gaps)], 1e-6
        )
        self.assertIn("capsule", self.refusal("margin", *files, "--organ", "t.nrrd"))


if __name__ == "__main__":
    main()
