"""The example configs, which ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def examples() -> dict[str, Path]:
    # A wheel carries them inside the package; a checkout has them beside it.
    folder = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
    return {path.stem: path for path in sorted(folder.rglob("*.yaml"), key=lambda path: (len(path.parts), path))}


def example_path(name: str) -> Path:
    return examples()[name]
