"""Tuned, statistically honest comparisons of losses and optimizers on linear models."""

__version__ = "0.1.0"
