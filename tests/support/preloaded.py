"""What each forked command finds imported already."""

import gc
import pkgutil
from importlib import import_module

# A fork runs the top of the parent's script again, which is pytest's.
import pytest  # noqa: F401

import tests.support.forking  # noqa: F401
import vouchline_workflows

workflows = pkgutil.iter_modules(vouchline_workflows.__path__, "vouchline_workflows.")
for package in ("vouchline_services.cli", *(f"{each.name}.commands" for each in workflows)):
    for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
gc.freeze()
