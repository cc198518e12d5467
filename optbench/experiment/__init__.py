"""Plan, tune and execute an experiment."""
