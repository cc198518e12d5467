"""The optimum of a convex objective, with a lower bound that proves how close it is."""
