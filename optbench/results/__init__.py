"""The stored format: its only reader and writer."""
