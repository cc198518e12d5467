"""From a data file to a first config: what `optbench init` finds out and writes."""
