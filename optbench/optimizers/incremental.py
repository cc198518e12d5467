"""Methods that visit one row at a time and remember enough to converge linearly."""
