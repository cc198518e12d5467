"""The compiled loops, and the driver that turns them into traces."""
