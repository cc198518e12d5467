"""Speed, measured side by side with other libraries. Run `make bench`."""
