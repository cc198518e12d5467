# Only what optbench shows too: benchopt's other plots would slow it down.
plots: [objective_curve, table]
