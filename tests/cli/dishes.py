"""Pictures of discs, and a project that counts them, for the tests of studies."""

import json

import numpy as np
import pydicom
import tifffile
from case import Case
from PIL import Image


def discs(count, width=192):
    """Of radius 8, at x = 16, 46 and so on."""
    y, x = np.ogrid[:48, :width]
    cover = sum(np.clip(8.5 - np.hypot(x - 16 - 30 * i, y - 24), 0, 1) for i in range(count))
    return (40 + 160 * cover).round().astype(np.uint8)


class StudyCase(Case):
    def path(self, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def dish(self, name, count, width=192):
        Image.fromarray(discs(count, width)).save(self.path(name))

    def calibrated_dish(self, name, count, spacing, unit):
        tifffile.imwrite(
            self.path(name),
            discs(count),
            imagej=True,
            resolution=(1 / spacing, 1 / spacing),
            metadata={"unit": unit},
        )

    def dicom_cube(self, name_of, uid):
        """A cube of 8 voxels a side, in 16 slices of 1 mm."""
        volume = np.pad(np.ones((8, 8, 8), np.uint8), 4)
        for z, pixels in enumerate(volume):
            image = pydicom.Dataset()
            image.SOPClassUID, image.Modality = pydicom.uid.CTImageStorage, "CT"
            image.SeriesInstanceUID, image.FrameOfReferenceUID = uid, f"{uid}.9"
            image.ImagePositionPatient, image.PixelSpacing = [0, 0, z], [1, 1]
            image.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
            image.set_pixel_data(pixels, "MONOCHROME2", 8)
            image.save_as(self.path(name_of(z)), enforce_file_format=True)

    def tune(self, image, *flags, radii=(5, 12)):
        """Saves p.voxcal."""
        limits = ["--min-radius", radii[0], "--max-radius", radii[1]]
        self.cli("circles", image, "-o", "c.csv", *limits, *flags, "--save-project", "p.voxcal")

    def project(self, name="p.voxcal"):
        return json.loads(self.path(name).read_text())

    def change_project(self, change):
        project = self.project()
        change(project)
        self.path("p.voxcal").write_text(json.dumps(project))

    def as_format_2(self):
        def strip(project):
            project["version"] = 2
            for step in project["steps"]:
                step.pop("units", None)
            for item in project["items"]:
                item.pop("grid", None)

        self.change_project(strip)

    def column(self, key, folder="out"):
        return {row["input"]: row[key] for row in self.rows(f"{folder}/summary.csv")}

    def counts(self, folder="out"):
        return list(self.column("count", folder).values())

    def visible_files(self, folder="out"):
        paths = (self.folder / folder).rglob("[!.]*")
        return {str(path.relative_to(self.folder / folder)) for path in paths if path.is_file()}
