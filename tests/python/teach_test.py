"""voxcaliper-teach, from a project to a model that the program loads."""

import numpy as np
import pytest
import tifffile
from skimage import draw

import voxcaliper as vx
from voxcaliper.programs import command

pytest.importorskip("torch")

from voxcaliper.teach import network
from voxcaliper.teach.command import teach


def rings(seed):
    """Thin ones, which are no nuclei to the built-in network."""
    random = np.random.default_rng(seed)
    image, labels = random.normal(20, 4, (160, 160)), np.zeros((160, 160), np.uint8)
    for number, cell in enumerate(np.ndindex(5, 5), 1):
        centre = 16 + 32 * np.array(cell) + random.integers(-4, 5, 2)
        if random.random() < 0.6:
            labels[draw.disk(centre, 9)] = number
            image[draw.circle_perimeter(*centre, 8)] += 100
        else:
            image[draw.disk(centre, 7)] += 100
    return image.clip(0).astype(np.uint8), labels


def test_it_learns_what_to_find(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, array in zip(("image.tif", "labels.tif"), rings(1), strict=True):
        tifffile.imwrite(name, array)
    command(
        "measure", "labels.tif", "--image", "image.tif", "-o", "o.csv", "--save-project", "p.voxcal"
    )
    teach(tmp_path / "p.voxcal", tmp_path / "mine.voxmodel", 150)
    image, labels = rings(2)

    def dice(**model):
        return vx.compare(vx.nuclei(image, diameter=18, **model), labels)["dice"]

    assert dice() < 0.8
    assert dice(model="mine.voxmodel") > 0.9


def test_a_model_is_the_same_after_loading_and_saving(tmp_path):
    path = f"{__file__.rpartition('/tests/')[0]}/resources/models/nuclei.voxmodel"
    network.save(network.load(path)[0], tmp_path / "again.voxmodel", "")
    image = rings(1)[0]
    assert (
        vx.compare(vx.nuclei(image, model=tmp_path / "again.voxmodel"), vx.nuclei(image))["dice"]
        > 0.995
    )
