"""Who can read what is written, and names that are not UTF-8."""

import os
import stat

import numpy as np
import tifffile
from case import main
from image_case import RAMP, ImageCase
from numpy.testing import assert_array_equal

ENDINGS = (".nrrd", ".seg.nrrd", ".nii", ".nii.gz", ".mha", ".tif", ".ome.tif", ".png")


class Writing(ImageCase):
    def setUp(self):
        super().setUp()
        self.picture = self.nrrd("picture.nrrd", RAMP[0].astype(np.uint16))

    def mode_of(self, name):
        return stat.S_IMODE((self.folder / name).stat().st_mode)

    def test_a_new_file_follows_the_umask_and_a_replaced_one_keeps_its_mode(self):
        for umask in (0o022, 0o007):
            self.call("convert", self.picture, "-o", f"{umask}.nii", umask=umask)
            self.assertEqual(self.mode_of(f"{umask}.nii"), 0o666 & ~umask)
        (self.folder / f"{umask}.nii").chmod(0o604)
        self.cli("convert", self.picture, "-o", f"{umask}.nii")
        self.assertEqual(self.mode_of(f"{umask}.nii"), 0o604)

    def test_names_in_latin_1(self):
        stem = os.fsdecode("Läsion".encode("latin-1"))
        (self.folder / stem).mkdir()
        for ending in ENDINGS:
            with self.subTest(ending):
                self.cli("convert", self.picture, "-o", f"{stem}/{stem}{ending}")
                assert_array_equal(self.voxels(f"{stem}/{stem}{ending}"), RAMP[0])
        for z in range(4):
            tifffile.imwrite(self.folder / stem / f"{stem}{z}.tif", RAMP[z])
        assert_array_equal(self.voxels(stem), RAMP)


if __name__ == "__main__":
    main()
