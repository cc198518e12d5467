"""Files that may be packed with gzip, bzip2 or xz."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from optbench.errors import InputError

_OPENERS: dict[bytes, Callable[..., IO[Any] | gzip.GzipFile]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """A stream of the file's bytes. The packing is told from the content, since downloads are often renamed."""
    with path.open("rb") as raw:
        opener = next((opener for magic, opener in _OPENERS.items() if re.match(magic, raw.peek(10))), None)
        if opener is None:
            yield raw
            return
        try:
            with opener(raw) as stream:
                yield stream
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{path.name} is damaged or cut short ({error}). Download or pack it again.") from error
