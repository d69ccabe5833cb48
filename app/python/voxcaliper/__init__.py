"""Exact distances, labels and measurements on NumPy, CuPy, PyTorch and JAX arrays.

Every step of the Voxcaliper window is a function here. Axes and spacing are in the array's order.
"""

# In a conda environment NumPy loads the C++ library that SciPy and PyTorch need there. Our module
# would load the system's, which may be too old for them.
import numpy  # noqa: F401

from . import _core
from . import coco as coco
from . import ndimage as ndimage
from .boxes import nms as nms
from .calls import Notice as Notice
from .declare import Channels as Channels
from .declare import Image as Image
from .declare import Labels as Labels
from .declare import Length as Length
from .declare import Mask as Mask
from .declare import Numbers as Numbers
from .declare import Range as Range
from .declare import Spacing as Spacing
from .declare import Table as Table
from .declare import step as step
from .programs import run as run
from .programs import view as view
from .steps import *

__version__: str = _core.version


def limit_threads(count: int) -> None:
    """Has the CPU path use at most so many threads, in the whole process."""
    if count < 1:
        raise ValueError("The number of threads must be 1 or more.")
    _core.limit_threads(count)
