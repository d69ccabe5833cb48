"""What the tests of image formats share."""

import nibabel
import numpy as np
from case import Case

# Voxel (x, y, z) holds x + 10y + 100z. Arrays here run z, y, x.
RAMP = np.fromfunction(lambda z, y, x: x + 10 * y + 100 * z, (4, 5, 6)).astype(np.int16)
TO_LPS = np.diag([-1, -1, 1, 1])


def vectors(columns):
    """As a NRRD header writes them."""
    return " ".join("(" + ",".join(map(str, column)) + ")" for column in columns)


class ImageCase(Case):
    def write(self, name, *parts):
        data = b"".join(part.encode() if isinstance(part, str) else bytes(part) for part in parts)
        (self.folder / name).write_bytes(data)
        return name

    def nrrd(self, name, values, *fields):
        """Raw and little-endian, with the array's last axis first."""
        start = ["NRRD0005", f"type: {values.dtype.name}", f"dimension: {values.ndim}"]
        start += ["sizes: " + " ".join(map(str, values.shape[::-1]))]
        lines = [*start, "endian: little", "encoding: raw", *fields]
        return self.write(name, "\n".join(lines), "\n\n", values.tobytes())

    def converted(self, *words):
        """The program's reading of an input, as nibabel then reads it."""
        self.cli("convert", *words, "-o", "converted.nii")
        return nibabel.load(self.folder / "converted.nii", mmap=False)

    def voxels(self, *words):
        """Without the axes of length 1; channels come first."""
        return np.asarray(self.converted(*words).dataobj).T.squeeze()
