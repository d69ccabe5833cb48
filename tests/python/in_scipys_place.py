"""Runs pytest with our four functions in scipy.ndimage."""

import functools
import sys
from collections.abc import Callable, Generator

import pytest
import scipy.ndimage
from scipy._lib._array_api import xp_capabilities_table

import voxcaliper.ndimage

Function = Callable[..., object]


class Ours:
    """A test counts as skipped where it asks for an option that we lack, or never calls us."""

    was_called = False

    def pytest_configure(self) -> None:
        for name in voxcaliper.ndimage.__all__:
            theirs, ours = getattr(scipy.ndimage, name), getattr(voxcaliper.ndimage, name)
            setattr(scipy.ndimage, name, self.watched(theirs, ours))

    def watched(self, theirs: Function, ours: Function) -> Function:
        @functools.wraps(theirs)
        def call(*arguments: object, **options: object) -> object:
            self.was_called = True
            try:
                return ours(*arguments, **options)
            except NotImplementedError as error:
                raise pytest.skip.Exception(f"Lacking: {error}") from None

        xp_capabilities_table[call] = xp_capabilities_table[theirs]
        return call

    @pytest.hookimpl(wrapper=True)  # type: ignore[untyped-decorator]
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        self.was_called = False
        yield
        if not self.was_called:
            pytest.skip("It tests another function.")


sys.exit(pytest.main(sys.argv[1:], [Ours()]))
