"""A data file, and the config key that is at fault when it cannot be read."""

import codecs
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import xxhash

from optbench.data.readers.compression import unpacked
from optbench.errors import InputError

# Offered all it knows, chardet takes a few accents in a table of numbers for Thai or Hebrew.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += ["cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"]


@dataclass(frozen=True)
class File:
    path: Path
    key: str

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Make whatever goes wrong in reading this file an `InputError` with a key."""
        try:
            yield
        except InputError as error:
            error.key = error.key or self.key
            raise
        except OSError as error:
            message = f"cannot read {self.path}: {error.strerror or error}. Paths start from the config file."
            raise InputError(message, self.key) from error
        except UnicodeDecodeError as error:
            message = f"{self.path.name} is not {error.encoding} text. Set `encoding`, or save it as UTF-8."
            raise InputError(message, self.key) from error

    def utf8(self, encoding: str | None) -> tuple[bytes, list[str]]:
        """The file's text as UTF-8 with no byte-order mark, and a note if its encoding was a guess."""
        with unpacked(self.path) as stream:
            data = stream.read()
        name = encoding or _detected_encoding(data)
        if name is None:
            raise InputError(f"{self.path.name} does not look like text. Set `format`, or `encoding` if it is text.")
        try:
            codec = codecs.lookup(name).name
            text = data if codec == "ascii" and not encoding else data.decode(codec).encode()
        except LookupError as error:
            message = f'unknown encoding "{name}". Try utf-8, utf-16, cp1252 or gbk.'
            raise InputError(message, "dataset.encoding") from error
        guessed = not encoding and not codec.startswith(("ascii", "utf"))
        return text.removeprefix(codecs.BOM_UTF8), [f"encoding: {codec}, a guess that `encoding` overrides"] * guessed

    def digest(self) -> str:
        with self.blamed(), self.path.open("rb") as stream:
            return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()


def _detected_encoding(data: bytes) -> str | None:
    import chardet

    return chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
