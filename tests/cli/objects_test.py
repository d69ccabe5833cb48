"""Columns, filters and relations of objects, against scikit-image and SciPy."""

import numpy as np
import tifffile
from array_case import ArrayCase, smooth_noise
from case import main
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, spatial, stats
from skimage import feature, measure

GRIDS = [((70, 90), (0.5, 0.8)), ((14, 40, 36), (2, 0.7, 0.9))]


def blobs(shape, seed, level=0.8, sigma=2.0):
    """Their labels have gaps."""
    return ndimage.label(smooth_noise(shape, seed, sigma) > level)[0] * 3


def hull_voxels(mask):
    """Those in the hull of the middles of the voxels' faces."""
    steps = np.vstack([np.eye(mask.ndim), -np.eye(mask.ndim)]) / 2
    planes = spatial.ConvexHull(
        (np.argwhere(mask)[:, None] + steps).reshape(-1, mask.ndim)
    ).equations
    every = np.argwhere(np.ones_like(mask))
    return np.sum(np.all(every @ planes[:, :-1].T + planes[:, -1] < 1e-9, axis=1))


def longest(points):
    return spatial.distance.pdist(points).max(initial=0)


class Columns(ArrayCase):
    def test_shapes_and_ranks(self):
        for seed, (shape, spacing) in enumerate(GRIDS):
            labels, values = blobs(shape, seed), smooth_noise(shape, 9, 0.5)
            table = self.table_of(
                *("measure", self.array("l.nrrd", labels, spacing), "--percentiles", "90, 2.5"),
                *("--image", self.array("i.nrrd", values, spacing)),
            )
            regions = measure.regionprops(labels, values, spacing=spacing)
            self.assertGreater(len(regions), 8)
            for row, own in enumerate(regions):
                inside = own.image_intensity[own.image].astype(float)
                points = own.coords * spacing
                spreads = np.linalg.eigvalsh(np.cov(points.T, bias=True)).clip(0)
                axes = np.sqrt(spreads * (16 if len(shape) == 2 else 20))
                expected = {
                    "sum": inside.sum(),
                    "median": np.median(inside),
                    "p90": np.percentile(inside, 90),
                    "p2p5": np.percentile(inside, 2.5),
                    "major_axis": axes[-1],
                    "minor_axis": axes[0],
                    "solidity": len(points) / hull_voxels(own.image),
                    "longest": longest(points),
                }
                if len(shape) == 3:
                    slices = (points[points[:, 0] == z] for z in set(points[:, 0]))
                    expected |= {"longest_axial": max(map(longest, slices)), "middle_axis": axes[1]}
                for key, value in expected.items():
                    self.assertAlmostEqual(table[key][row], value, delta=2e-6, msg=(key, row))

    def test_orientation_runs_anticlockwise_from_x_as_on_the_screen(self):
        labels = np.zeros((12, 40, 40), np.uint8)
        steps = np.arange(10)
        labels[0, 20 - steps, steps], labels[0, 30, 5:30], labels[steps, 5 + steps, 35] = 1, 2, 3
        table = self.table_of("measure", self.array("l.nrrd", labels, (3**0.5, 1, 1)))
        assert_allclose(table["orientation"], [45, 0, 90], atol=1e-6)
        assert_allclose(table["tilt"], [0, 0, 60], atol=1e-6)

    def test_channels_have_columns_by_their_names(self):
        image = np.stack([np.full((8, 8), 5), np.full((8, 8), 9)]).astype(np.uint8)
        about = {"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP"]}}
        tifffile.imwrite(self.folder / "i.tif", image, ome=True, metadata=about)
        tifffile.imwrite(self.folder / "l.tif", np.eye(8, dtype=np.uint8))
        table = self.table_of("measure", "l.tif", "--image", "i.tif")
        self.assertEqual(
            [table[key][0] for key in ("median_DAPI", "sum_GFP", "sum_1")], [5, 72, 72]
        )

    def test_texture_is_that_of_scikit_images_matrices(self):
        values = np.random.default_rng(1).integers(0, 4, (40, 50)) + np.arange(50) // 10
        labels = np.ones(values.shape, np.uint8)
        labels[:, 30:] = 2
        words = ("texture", self.array("l.nrrd", labels), self.array("i.nrrd", values * 10 - 7))
        table = self.table_of(*words, "--binning", "width", "--width", 10)
        for row, part in enumerate((values[:, :30], values[:, 30:])):
            levels = part - part.min()
            matrices = feature.graycomatrix(
                levels, [1], np.arange(4) * np.pi / 4, levels.max() + 1, symmetric=True, normed=True
            )
            own = part.ravel() * 10.0 - 7
            expected = {
                key: feature.graycoprops(matrices, name).mean()
                for key, name in {
                    "cm_contrast": "contrast",
                    "cm_dissimilarity": "dissimilarity",
                    "cm_inv_diff_mom": "homogeneity",
                    "cm_energy": "ASM",
                    "cm_corr": "correlation",
                    "cm_joint_var": "variance",
                }.items()
            } | {
                "cm_joint_entr": stats.entropy(matrices.reshape(-1, 4), base=2).mean(),
                "stat_skew": stats.skew(own),
                "stat_kurt": stats.kurtosis(own),
                "stat_iqr": stats.iqr(own),
                "stat_cov": stats.variation(own),
                "ih_entropy": stats.entropy(np.bincount(levels.ravel()), base=2),
            }
            for key, value in expected.items():
                self.assertAlmostEqual(table[key][row], value, delta=1e-9, msg=key)
        self.assertIn("Raise Width", self.refusal(*words, "--binning", "width", "--width", 0.1))


class Choices(ArrayCase):
    def setUp(self):
        super().setUp()
        self.name = self.array("l.nrrd", blobs((70, 90), 1))
        self.all = self.table_of("measure", self.name)

    def test_a_range_holds_its_ends(self):
        low, high = np.sort(self.all["volume"])[[2, -3]]
        inside = (self.all["volume"] >= low) & (self.all["volume"] <= high)
        words = ("filter", self.name, "--column", "volume", "--low", low, "--high", high)
        assert_array_equal(self.table_of(*words)["label"], self.all["label"][inside])
        removed = self.table_of(*words, "--action", "remove")
        assert_array_equal(removed["major_axis"], self.all["major_axis"][~inside])
        self.assertIn(
            "volume", self.refusal("filter", self.name, "--column", "mass", "-o", "o.csv")
        )

    def test_a_lasso_classifies(self):
        corners = [(5, 5), (80, 10), (40, 35), (85, 65), (10, 60)]
        inside = measure.points_in_poly(np.c_[self.all["x"], self.all["y"]], corners)
        table = self.table_of(
            *("group", self.name, "--by", "lasso", "--column", "x", "--other", "y"),
            *("--lasso", "; ".join(f"{x} {y}" for x, y in corners), "--name", "=Left"),
        )
        self.assertEqual(table["class"], ["'=Left" if own else "Other" for own in inside])
        self.assertEqual(len(set(inside)), 2)

    def test_a_column_is_computed_from_keys_and_headings(self):
        words = ("compute", self.name, "--expression", "sqrt(Area) / [Longest diameter] + x")
        with np.errstate(divide="ignore"):
            expected = self.all["volume"] ** 0.5 / self.all["longest"] + self.all["x"]
        assert_allclose(self.table_of(*words)["computed"], expected, rtol=1e-10)
        self.assertIn("of its own", self.refusal(*words, "--name", "volume", "-o", "o.csv"))


class Relations(ArrayCase):
    def pairs(self):
        for seed, (shape, spacing) in enumerate(GRIDS):
            large, small = blobs(shape, seed, 0.4, 3), blobs(shape, seed + 5, 1.2, 1)
            yield (
                large,
                small,
                spacing,
                self.array("a.nrrd", large, spacing),
                self.array("b.nrrd", small, spacing),
            )

    def test_a_child_belongs_to_the_parent_that_it_overlaps_most(self):
        for parents, children, spacing, *names in self.pairs():
            table = self.table_of("relate", *names)
            owners, volumes = [], []
            for child in np.unique(children)[1:]:
                counts = np.bincount(parents[children == child])
                volumes.append(counts.sum() * np.prod(spacing))
                counts[0] = 0
                owners.append(counts.argmax())
            own = [np.array(volumes)[np.array(owners) == label] for label in table["label"]]
            assert_array_equal(table["children"], [len(each) for each in own])
            assert_allclose(table["children_volume_sum"], [each.sum() for each in own])
            spreads = [each.std(ddof=1) if len(each) > 1 else np.nan for each in own]
            assert_allclose(table["children_volume_sd"], spreads, atol=1e-9)
            self.assertGreater(table["children"].max(), 2)

    def test_the_pieces_of_a_mask_are_children(self):
        children = np.zeros((9, 20), bool)
        children[4, 1::3] = True
        parents = self.array("a.nrrd", np.tile(np.arange(20) // 10 + 1, (9, 1)))
        table = self.table_of("relate", parents, self.array("b.nrrd", children))
        assert_array_equal(table["children"], [3, 4])

    def test_distances_to_another_kind(self):
        for large, small, spacing, first, second in self.pairs():
            table = self.table_of("nearest", second, first)
            away = ndimage.distance_transform_edt(large == 0, spacing)
            gaps = ndimage.minimum(away, small, table["label"].astype(int))
            assert_allclose(table["other_gap"], gaps, rtol=1e-6)
            centres = [
                [own.centroid for own in measure.regionprops(labels, spacing=spacing)]
                for labels in (small, large)
            ]
            apart = spatial.distance.cdist(*centres)
            assert_allclose(table["other_distance"], apart.min(axis=1))
            assert_array_equal(table["other_label"], np.unique(large)[1:][apart.argmin(axis=1)])

    def test_rings_and_territories(self):
        labels = np.zeros((40, 60), np.uint8)
        labels[15:22, 18:25], labels[10:20, 30:33] = 4, 9
        values = smooth_noise(labels.shape, 1) + 5
        away = np.array([ndimage.distance_transform_edt(labels != own, (1, 0.7)) for own in (4, 9)])
        name = self.array("l.nrrd", labels, (1, 0.7))
        territories = self.image_of("territories", name)
        untied = abs(away[0] - away[1]) > 1e-6
        assert_array_equal(territories[untied], np.where(away[0] < away[1], 4, 9)[untied])
        table = self.table_of(
            "ring", name, self.array("i.nrrd", values, (1, 0.7)), "--gap", 1.5, "--width", 3
        )
        for row, label in enumerate((4, 9)):
            ring = (territories == label) & (away[row] > 1.5) & (away[row] <= 4.5)
            self.assertAlmostEqual(table["ring_volume"][row], ring.sum() * 0.7)
            ratio = values[labels == label].mean(dtype=float) / values[ring].mean(dtype=float)
            self.assertAlmostEqual(table["ratio"][row], ratio)

    def test_colocalisation_in_the_image_and_in_each_object(self):
        labels, first = blobs((14, 40, 36), 1, 0.5, 3), smooth_noise((14, 40, 36), 2) + 5
        second = first + 2 * smooth_noise(first.shape, 3) + 5
        names = (self.array("a.nrrd", first), "--other", self.array("b.nrrd", second))
        levels = ("--level", 5, "--other-level", 11)

        def expected(where):
            a, b = first[where].astype(float), second[where].astype(float)
            pearson = np.corrcoef(a, b)[0, 1] if len(a) > 1 else np.nan
            return [pearson, a[b > 11].sum() / a.sum(), b[a > 5].sum() / b.sum()]

        keys = ("pearson", "m1", "m2")
        whole = self.cli("colocalise", *names, *levels, "--mask", self.array("l.nrrd", labels))
        assert_allclose([whole[key] for key in keys], expected(labels > 0), atol=1e-7)
        table = self.table_of("correlate", "l.nrrd", *names, *levels)
        each = [expected(labels == label) for label in table["label"]]
        assert_allclose(np.transpose([table[key] for key in keys]), each, atol=1e-7)
        self.assertIn("no channel", self.refusal("colocalise", "a.nrrd"))

    def test_surface_distances_by_area(self):
        """The numbers are those of the surface-distance package."""
        keys = ("area_mean_from_first", "area_mean_from_second", "area_hausdorff95", "surface_dice")
        known = [
            [1.44779928, 0.4255079, 5.5, 0.76275721],
            [0.79826959, 0.3729322, 3.66742416, 0.8403286],
        ]
        for (shape, spacing), answers in zip(GRIDS, known, strict=True):
            field = smooth_noise(shape, 1, 1.5)
            first = self.array("a.nrrd", field > 0.5, spacing)
            second = self.array("b.nrrd", field + smooth_noise(shape, 2, 4) > 1, spacing)
            found = self.cli("compare", first, second, "--tolerance", 1.3)
            assert_allclose([found[key] for key in keys], answers, rtol=1e-6)


if __name__ == "__main__":
    main()
