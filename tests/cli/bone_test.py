"""Bone, on structures whose numbers are known."""

import numpy as np
from array_case import ArrayCase, places, smooth_noise
from case import main
from skimage import measure


class Bone(ArrayCase):
    def measure(self, mask, *words, spacing=(0.1, 0.1, 0.1)):
        return self.cli("bone", self.array("m.nrrd", mask, spacing), *words)

    def test_plates(self):
        found = self.measure((places((40, 40, 80))[2] - 7) % 20 < 6)
        for key, value in {"bv_tv": 0.3, "tb_th": 0.6, "tb_n": 0.5, "euler": 4, "da": 1}.items():
            self.assertAlmostEqual(found[key], value, delta=0.01, msg=key)
        self.assertAlmostEqual(found["tb_sp"], 1.4, delta=0.01)
        self.assertAlmostEqual(found["tb_th_border"], 1 - (28 / 40) ** 2, delta=0.01)

    def test_a_lattice_has_two_loops_to_a_cell_in_any_region_and_despite_specks(self):
        z, y, x = (abs(own % 12 - 5.5) < 2 for own in places((72, 72, 72)))
        lattice = (x & y) | (y & z) | (x & z)
        lattice[12:60:12, 12:60:12, 24] = True
        lattice[17:60:12, 17, 17] = False
        whole = self.measure(lattice)
        self.assertEqual(whole["euler"], measure.euler_number(lattice, 3))
        self.assertAlmostEqual(whole["conn_d"], (2 * 6**3 + 1) / 7.2**3)
        part = self.measure(lattice, "--edit", "rectangle:8.5,8.5,0:56.5,56.5,0")
        self.assertAlmostEqual(part["tv"], 4.8 * 4.8 * 7.2)
        self.assertAlmostEqual(part["conn_d"], (2 * 4 * 4 * 6 + 1) / part["tv"])

    def test_anisotropy_follows_a_stretch_and_not_the_voxels(self):
        foam = smooth_noise((120, 120, 120), 1, 2.5) > 0.5
        self.assertLess(self.measure(foam)["da"], 0.07)
        self.assertLess(self.measure(foam[::2], spacing=(0.2, 0.1, 0.1))["da"], 0.12)
        self.assertAlmostEqual(self.measure(foam, spacing=(0.2, 0.1, 0.1))["da"], 0.75, delta=0.03)

    def test_a_region_is_drawn_interpolated_or_given(self):
        foam = smooth_noise((41, 70, 70), 1) > 0.3
        z, y, x = places(foam.shape)
        disc = np.hypot(y - 35, x - 34) < 20.3
        drawn = self.measure(foam, "--edit", "circle:34,35,7:20.3")
        self.assertAlmostEqual(drawn["bv_tv"], foam[disc].mean())
        given = self.measure(foam, "--region", self.array("r.nrrd", disc, (0.1, 0.1, 0.1)))
        self.assertEqual((given["tb_sp"], given["conn_d"]), (drawn["tb_sp"], drawn["conn_d"]))
        cone = (np.hypot(y - 35, x - 34) < 10 + (z - 5) * 2 / 3) & (z >= 5) & (z <= 35)
        edits = ("--edit", "circle:34,35,5:10", "--edit", "circle:34,35,35:30")
        self.assertAlmostEqual(self.measure(foam, *edits)["tv"] / cone.sum(), 1e-3, delta=2e-5)
        outside = ("bone", "m.nrrd", "--edit", "circle:500,35,5:10")
        self.assertIn("outside the image", self.refusal(*outside))

    def test_a_porous_cortex_is_told_from_the_rods_in_it(self):
        z, y, x = places((48, 120, 120))
        radius = np.hypot(y - 59.5, x - 59.5)
        rods = np.hypot(z % 16 - 7.5, y % 20 - 9.5) < 2.5
        pores = np.hypot(z - 20, x - 60) < 1.5
        mask = (radius < 50) & ((radius > 40) & ~pores | rods)
        found = self.measure(mask, "--cortex", "separate")
        wall = (radius < 50) & (radius > 40)
        widths = self.image_of("thickness", self.array("w.nrrd", wall, (0.1, 0.1, 0.1)))
        # The roots of the rods count as cortex, which may add a third of a voxel.
        self.assertAlmostEqual(found["ct_th"], widths[wall].mean(), delta=0.1 / 3)
        self.assertAlmostEqual(found["bv_tv"], rods[radius < 40].mean(), delta=0.004)
        self.assertAlmostEqual(found["tb_th"], 0.4, delta=0.02)  # The rods are four voxels wide.
        self.assertGreater(found["ct_po"], 0)
        plates = self.array("m.nrrd", x % 20 < 6)
        self.assertIn("No cortex", self.refusal("bone", plates, "--cortex", "separate"))


if __name__ == "__main__":
    main()
