"""Optimizers and losses from outside the package: files, entry points, notebook cells and torch."""

from optbench.plugins.loading import Plugin, load_plugins, loaded_plugins

__all__ = ["Plugin", "load_plugins", "loaded_plugins"]
