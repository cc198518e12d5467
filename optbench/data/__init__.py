"""From a file or a generator to prepared rows."""
