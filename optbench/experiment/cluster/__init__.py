"""Perform units on a Dask cluster. Nothing imports this unless a scheduler is named."""
