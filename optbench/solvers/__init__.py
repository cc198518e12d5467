"""The code of the optimizers that have loops of their own. `optimizers/` declares them."""
