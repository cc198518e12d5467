"""The example configs, which ship with the package."""

from pathlib import Path

from optbench.errors import InputError, suggestion

_PACKAGE = Path(__file__).parent


def examples() -> dict[str, Path]:
    # A wheel carries them inside the package; a checkout has them beside it.
    folder = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
    return {path.stem: path for path in sorted(folder.rglob("*.yaml"), key=lambda path: (len(path.parts), path))}


def example_path(name: str) -> Path:
    return examples()[name]


def describe_example(path: Path) -> str:
    """Its opening comment."""
    return path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")


def find_config(given: Path) -> Path:
    """A file of that name, or else the example. What looks like a path is left for the reader to judge."""
    if given.is_file() or given.suffix or len(given.parts) != 1:
        return given
    known = examples()
    if given.name in known:
        return known[given.name]
    if given.exists():
        return given
    nearby = [path.name for path in Path().glob("*.y*ml")]
    raise InputError(f"{given}: no such file or example. {suggestion(given.name, [*nearby, *known])}")
