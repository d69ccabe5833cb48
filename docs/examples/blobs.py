"""A plug-in that uses scikit-image. Copy it into your plug-in folder."""

from typing import Annotated

from skimage import filters, measure

import voxcaliper as vx


@vx.step(label="Sauvola objects")
def sauvola(
    image: vx.Image,
    spacing: vx.Spacing,
    radius: Annotated[int, vx.Range(1, 100), "Set it above the radius of your objects."] = 25,
    k: Annotated[float, vx.Range(0, 1), "Raise it to keep only clearer objects."] = 0.1,
    dark: bool = False,
) -> tuple[vx.Labels, vx.Table]:
    """Finds objects under uneven light with Sauvola's local threshold."""
    values = image.astype(float) - image.min()
    values = values if dark else values.max() - values
    level = filters.threshold_sauvola(values, 2 * radius + 1, k, values.max() / 2 or 1)
    labels = measure.label(values < level)
    columns = ["label", "area", "euler_number"]
    return labels, measure.regionprops_table(labels, properties=columns, spacing=spacing)
