"""Apply a stored model to new rows."""
