"""Tables go to standard output; progress and messages go to standard error."""

from rich.console import Console

# Users' text must stay text, so nothing is read as markup or emoji: style with rich.text.Text.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)
