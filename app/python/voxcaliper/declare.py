"""What a plug-in declares its steps with.

The programs give this module to a Python that lacks the package, so it needs only NumPy.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

Image = Annotated[NDArray[Any], "voxcaliper:image"]
Channels = Annotated[NDArray[Any], "voxcaliper:channels"]
Mask = Annotated[NDArray[np.bool_], "voxcaliper:mask"]
Labels = Annotated[NDArray[Any], "voxcaliper:labels"]
Numbers = Annotated[dict[str, float], "voxcaliper:numbers"]
Spacing = Annotated[tuple[float, ...], "voxcaliper:spacing"]
Length = Annotated[float, "voxcaliper:length"]


class Table(dict[str, Any]):
    """Columns by name, as `pandas.DataFrame` takes them. `units` has those that are known."""

    voxcaliper_kind = "table"

    def __init__(self, columns: Any = (), units: dict[str, str] | None = None) -> None:
        super().__init__(columns)
        self.units = units or {}


class Range(NamedTuple):
    """A number's slider and limits, as in `Annotated[float, Range(0, 10)]`."""

    low: float
    high: float
    step: float | None = None


@overload
def step(function: Function) -> Function: ...
@overload
def step(*, label: str = "", timeout: float = 600) -> Callable[[Function], Function]: ...
def step(function: Any = None, *, label: str = "", timeout: float = 600) -> Any:
    """Marks a function as a step of the window. It is stopped after `timeout` seconds.

    Its types say what it reads and gives, and each parameter with a default gets a control:

        @voxcaliper.step
        def bright(image: voxcaliper.Image, level: float = 100) -> voxcaliper.Mask:
            return image > level

    Put its file in the folder that the window names under Edit > Plug-ins.
    """

    def mark(own: Function) -> Function:
        vars(own)["voxcaliper_step"] = {"label": str(label), "timeout": float(timeout)}
        return own

    return mark if function is None else mark(function)
