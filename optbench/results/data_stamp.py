"""A comment in the stored config that records its data, so that running it again can tell if that has changed."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_PREFIX = "# Hashes of the data as it was: "


def stamped(config: str, digests: Mapping[str, str]) -> str:
    return f"{config}{_PREFIX}{json.dumps(digests)}\n" if digests else config


def changed_files(config: Path, digests: Mapping[str, str]) -> list[str]:
    with suppress(OSError, ValueError, AttributeError):
        then = json.loads(config.read_text(encoding="utf-8").rpartition(_PREFIX)[2].partition("\n")[0])
        return [path for path, digest in digests.items() if then.get(path, digest) != digest]
    return []
