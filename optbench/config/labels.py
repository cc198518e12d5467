"""Short names that tell namesakes apart."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

Settings = Mapping[str, Any]


def flatten(settings: Settings, prefix: str = "") -> dict[str, Any]:
    """{"split": {"test": 0.2}} becomes {"split.test": 0.2}. A mapping with a name stays one value."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        nested = isinstance(value, Mapping) and "name" not in value
        flat |= flatten(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def differing(rows: Sequence[Settings]) -> list[str]:
    keys = dict.fromkeys(key for row in rows for key in row)
    return [key for key in keys if any(row.get(key) != rows[0].get(key) for row in rows)]


def differences(names: Sequence[str], rows: Sequence[Settings]) -> list[dict[str, Any]]:
    """For each row, the settings on which the rows of its name disagree."""
    namesakes = defaultdict(list)
    for name, row in zip(names, rows, strict=True):
        namesakes[name].append(row)
    keys = {name: differing(group) for name, group in namesakes.items()}
    return [
        {key: row[key] for key in keys[name] if row.get(key) is not None} for name, row in zip(names, rows, strict=True)
    ]


def label(name: str, settings: Settings) -> str:
    """Such as `adam(beta2=0.99)`, or the settings alone where there is no name."""
    details = ", ".join(f"{key}={_text(value)}" for key, value in settings.items())
    return f"{name}({details})" if name and details else name or details


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return label(value.get("name", ""), {key: item for key, item in value.items() if key != "name"})
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
