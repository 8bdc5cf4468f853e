"""One file an experiment: its inputs, its computation, its claims and its part of the report."""

import pkgutil
from importlib import import_module
from types import ModuleType


def experiments() -> list[ModuleType]:
    """The files here that name their `NOTEBOOK`, in its order."""
    modules = [import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
    return sorted((one for one in modules if hasattr(one, "NOTEBOOK")), key=lambda one: one.NOTEBOOK)
