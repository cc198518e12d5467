"""A data file, and the config key that is at fault when it cannot be read."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import xxhash

from optbench.errors import InputError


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
        with self.blamed(), self.path.open("rb") as stream:
            return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()
