"""Regenerate the key tables of docs/config.md from the config's schema. Run `make reference`."""

import json
from pathlib import Path

from optbench.config.json_schema import schema

PAGE = Path(__file__).with_name("config.md")
MARK = "<!-- make reference writes the rest -->\n"
SECTIONS = {
    "dataset": "DatasetSpec",
    "dataset.split": "Split",
    "model": "ModelSection",
    "training": "TrainingSection",
    "tuning": "TuningSection",
    "figures": "Figure",
}


def words(value):
    """The fixed words that a key accepts."""
    if "$ref" in value:
        return []
    found = [*value.get("enum", []), *([value["const"]] if "const" in value and "description" not in value else [])]
    return list(dict.fromkeys([*found, *(word for option in value.get("anyOf", []) for word in words(option))]))


def table(title, section):
    lines = [f"\n## {title}\n", "| key | default | meaning |", "|---|---|---|"]
    for key, value in section["properties"].items():
        default = value.get("default")
        default = default["name"] if isinstance(default, dict) and "name" in default else default
        shown = "" if default is None or default == [] or isinstance(default, dict) else json.dumps(default).strip('"')
        listed = ", ".join(f"`{word}`" for word in words(value))
        choices = f" One of {listed}." if len(words(value)) > 1 else ""
        needed = "required" if key in section.get("required", ()) else shown and f"`{shown}`"
        lines.append(f"| `{key}` | {needed} | {value['description']}{choices} |")
    return "\n".join(lines) + "\n"


def page():
    root = schema()
    tables = [table("Top level", root), *(table(f"`{key}`", root["$defs"][name]) for key, name in SECTIONS.items())]
    return PAGE.read_text("utf-8").partition(MARK)[0] + MARK + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
