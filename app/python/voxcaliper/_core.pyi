"""The compiled module, which is private to the package."""

from typing import Any

def __getattr__(name: str) -> Any: ...
