"""A data file, and the config key that is at fault when it cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import xxhash

from optbench.errors import InputError


class Scan(NamedTuple):
    """All that one pass over a file's bytes tells."""

    digest: str
    is_ascii: bool  # and free of zero bytes, which UTF-16 has
    has_quotes: bool


@dataclass(frozen=True)
class File:
    path: Path
    key: str

    @classmethod
    def at(cls, path: Path, key: str) -> Self:
        return cls(path.expanduser().absolute(), key)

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

    def version(self) -> tuple[int, ...]:
        """Changes when the file is written or replaced."""
        with self.blamed():
            status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def digest(self) -> str:
        return self.scan.digest

    @cached_property
    def scan(self) -> Scan:
        digest, is_ascii, has_quotes = xxhash.xxh3_128(), True, False
        with self.blamed(), self.path.open("rb", buffering=0) as stream:
            while block := stream.read(2**17):
                digest.update(block)
                is_ascii = is_ascii and block.isascii() and b"\0" not in block
                has_quotes = has_quotes or b'"' in block
        return Scan(digest.hexdigest(), is_ascii, has_quotes)
