"""The background of a thickness or distance map is no value of 0."""

import json

import numpy as np
from case import Case, main
from PIL import Image
from scipy import ndimage

MASK = np.zeros((20, 60), bool)
MASK[:, 10:14] = MASK[:, 30:38] = True
MAPS = {
    "thickness.map": MASK * np.where(np.arange(60) < 20, 4, 8),
    "distance.distance": ndimage.distance_transform_edt(MASK),
}


def step(operation, settings=None, **inputs):
    return {"id": operation, "operation": operation, "inputs": inputs, "settings": settings or {}}


class MapsTest(Case):
    def run_steps(self, *steps):
        """After the two maps, with a rectangle over all, a ruler along a row, and one label."""
        Image.fromarray(MASK).convert("L").save(self.folder / "mask.png")
        path = self.folder / "map.voxcal"
        path.unlink(missing_ok=True)
        self.cli("thickness", "mask.png", "-o", "map.nrrd", "--save-project", path)
        project = json.loads(path.read_text())
        mask = project["steps"][-1]["inputs"]["mask"]
        project["steps"] += [
            step("distance", mask=mask),
            {**step("distance", {"invert": True}, mask=mask), "id": "distance2"},
            step("grow", {"radius": 3}, mask=mask),
            *steps,
        ]
        item = project["items"][0]
        item["rulers"] = [{"from": [0.25, 5, 0], "to": [58.25, 5, 0]}]
        if any(each["id"] == "region" for each in steps):
            corners = [[-1, -1, 0], [60, 20, 0]]
            item["edits"] = [
                {"step": "region", "action": "rectangle", "points": corners, "radius": 0, "axis": 2}
            ]
        path.write_text(json.dumps(project))
        return self.cli("run", path, "-o", "out")

    def row(self, name):
        row = self.rows(next((self.folder / "out").rglob(f"{name}.objects.csv")))[0]
        return [float(row[key]) for key in ("mean", "sd", "min", "max")]

    def check(self, name, values):
        expected = [values.mean(), values.std(ddof=1), values.min(), values.max()]
        np.testing.assert_allclose(self.row(name), expected, 1e-6)

    def test_regions_and_labels_measure_only_the_structure(self):
        for name, values in MAPS.items():
            with self.subTest(name):
                self.run_steps(
                    step("measure", labels="grow.mask", image=name), step("region", image=name)
                )
                self.check("measure", values[MASK])
                self.check("region", values[MASK])

    def test_so_they_do_after_a_crop(self):
        for name, values in MAPS.items():
            with self.subTest(name):
                self.run_steps(
                    step("crop", {"first-x": 11, "last-x": 44}, image=name),
                    step("measure", labels="grow.mask", image="crop.image"),
                    step("region", image="crop.image"),
                )
                self.check("measure", values[:, 11:][MASK[:, 11:]])
                self.check("region", values[:, 11:][MASK[:, 11:]])

    def test_a_line_does_not_blend_the_background_in(self):
        numbers = self.run_steps(step("profile", image="thickness.map"))
        self.assertAlmostEqual(numbers["line_mean"], (4 * 4 + 8 * 8) / 12)
        self.assertEqual((numbers["line_min"], numbers["line_max"]), (4, 8))

    def test_an_object_that_overlaps_a_mask_is_at_no_distance_from_it(self):
        self.run_steps(step("measure", labels="grow.mask", image="distance2.distance"))
        distances = ndimage.distance_transform_edt(~MASK)
        self.check("measure", distances[distances <= 3])

    def test_zeros_count_in_an_ordinary_image(self):
        self.run_steps(step("region", image="image"))
        self.check("region", MASK * 255.0)


if __name__ == "__main__":
    main()
