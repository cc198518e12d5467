"""Commands and terminal output: the only package that prints or exits."""
