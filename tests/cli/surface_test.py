"""Surfaces and perimeters against those of analytic shapes, on any spacing and at any angle."""

import json

import nibabel
import numpy as np
from case import Case, main
from scipy import special
from scipy.spatial.transform import Rotation
from skimage import measure

TURNS = [
    np.eye(3),
    np.eye(3)[[1, 2, 0]],
    np.eye(3)[[2, 0, 1]],
    *Rotation.from_euler("zyx", [(20, 35, 10), (50, 15, 70)], degrees=True).as_matrix(),
]


def flat_turn(degrees):
    return Rotation.from_euler("z", degrees, degrees=True).as_matrix()


def ellipsoid(*radii):
    return lambda at: np.linalg.norm(at / radii, axis=-1) < 1


def ellipsoid_surface(a, b, c):
    return 4 * np.pi * a * b * c * special.elliprg(a**-2.0, b**-2.0, c**-2.0)


def box(*sides):
    return lambda at: (2 * np.abs(at) < sides).all(axis=-1)


class SurfaceTest(Case):
    def save(self, shape, turns, spacing, reach):
        """A label for each turn of the shape, side by side. Two spacings make a picture."""
        lines = [np.arange(-(reach // s) - 1, reach // s + 2) * s + 0.31 * s for s in spacing]
        at = np.stack(np.meshgrid(*[*lines, [0.0]][:3], indexing="ij"), axis=-1)
        labels = np.concatenate([shape(at @ turn) * i for i, turn in enumerate(turns, 1)])
        image = nibabel.Nifti1Image(labels.astype(np.uint8), np.diag([*spacing, 1, 1][:4]))
        image.header.set_xyzt_units("mm")
        image.to_filename(self.folder / "labels.nii")
        return labels

    def column(self, key, name="out.csv"):
        return np.array([float(row[key]) for row in self.rows(name)])

    def measured(self, key, *scene):
        self.save(*scene)
        self.cli("measure", "labels.nii", "-o", "out.csv")
        return self.column(key)

    def stored_surfaces(self):
        """Those that a project of release 0.1.0 gives."""
        self.cli("measure", "labels.nii", "-o", "out.csv", "--save-project", "old.voxcal")
        path = self.folder / "old.voxcal"
        path.write_text(json.dumps({**json.loads(path.read_text()), "version": 2}))
        self.cli("run", "old.voxcal", "-o", "old")
        return self.column("surface", next((self.folder / "old").rglob("measure.objects.csv")))

    def test_ellipsoids_have_their_sphericity(self):
        for spacing in [(1, 1, 5), (5, 1, 1), (1, 1, 1.4), (0.9, 2, 4), (3, 3, 1), (1, 1, 1)]:
            for radii in [(45, 15, 15), (45, 45, 18)]:
                with self.subTest(spacing=spacing, radii=radii):
                    sphere = 4 * np.pi * np.prod(radii) ** (2 / 3)
                    found = self.measured("sphericity", ellipsoid(*radii), TURNS, spacing, 45)
                    np.testing.assert_allclose(found, sphere / ellipsoid_surface(*radii), 0.015)

    def test_a_ball_of_four_slices_has_its_surface(self):
        found = self.measured("sphericity", ellipsoid(10, 10, 10), TURNS[:1], (1, 1, 5), 10)
        np.testing.assert_allclose(found, 1, 0.015)

    def test_flat_faces_have_their_area(self):
        for spacing in [(2, 2, 2), (1, 1, 4)]:
            with self.subTest(spacing=spacing):
                found = self.measured("surface", box(100, 100, 60), TURNS[::2], spacing, 77)
                np.testing.assert_allclose(found, 44000, 0.05)

    def test_perimeters_on_oblong_pixels(self):
        turns = [flat_turn(degrees) for degrees in (0, 15, 45, 70, 90)]
        for spacing in [(1, 1), (1, 1.5), (1, 5), (3, 1)]:
            with self.subTest(spacing=spacing):
                found = self.measured("surface", ellipsoid(150, 50, 1), turns, spacing, 150)
                np.testing.assert_allclose(found, 600 * special.ellipe(8 / 9), 0.01)
                found = self.measured("surface", box(240, 120, 1), turns, spacing, 150)
                np.testing.assert_allclose(found, 720, 0.03)

    def test_nothing_is_rounder_than_a_sphere(self):
        for spacing in [(1, 1), (1, 1, 1), (1, 1, 5)]:
            found = self.measured("sphericity", box(1, 1, 5), TURNS[:1], spacing, 5)
            self.assertLessEqual(found[0], 1)

    def test_a_stored_project_keeps_its_perimeters_on_square_pixels(self):
        labels = self.save(ellipsoid(20, 9, 1), [flat_turn(30)], (1, 1), 20)
        expected = measure.perimeter_crofton(labels[..., 0])
        np.testing.assert_allclose(self.stored_surfaces(), expected, 1e-7)

    def test_a_stored_project_is_corrected_on_thick_slices(self):
        self.save(ellipsoid(15, 15, 45), TURNS[:1], (1, 1, 5), 45)
        np.testing.assert_allclose(self.stored_surfaces(), ellipsoid_surface(15, 15, 45), 0.015)


if __name__ == "__main__":
    main()
