"""From a file's bytes, packed or not and in any encoding, to UTF-8."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from optbench.data.readers.compression import unpacked
from optbench.data.readers.file import File
from optbench.errors import InputError

# Offered all it knows, chardet takes a few accents in a table of numbers for Thai or Hebrew.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += ["cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"]


@dataclass(frozen=True)
class Utf8:
    """Text in memory, or a file that needed no conversion and so is never held whole."""

    content: bytes | File

    def open(self) -> BinaryIO:
        """A stream that begins after any byte-order mark."""
        stream = io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.path.open("rb")
        if stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        return stream

    def blocks(self) -> Iterator[bytes]:
        """Runs of whole lines."""
        with self.open() as stream:
            while block := stream.read(2**16):
                yield block + stream.readline()

    @property
    def has_quotes(self) -> bool:
        return b'"' in self.content if isinstance(self.content, bytes) else self.content.scan.has_quotes

    def __contains__(self, part: str) -> bool:
        """Of a part of one line."""
        return any(part.encode() in block for block in self.blocks())


def decoded(file: File, encoding: str | None) -> tuple[Utf8, list[str]]:
    """The file's text, and a note if its encoding was a guess."""
    with unpacked(file.path) as stream:
        raw = Utf8(file if isinstance(stream, io.BufferedReader) else stream.read())
    name = encoding or _encoding_of(raw)
    if name is None:
        raise InputError(f"{file.path.name} does not look like text. Set `format`, or `encoding` if it is text.")
    try:
        codec = codecs.lookup(name).name
        if not encoding and codec.startswith(("ascii", "utf-8")):
            return raw, []
        text = Utf8(b"".join(raw.blocks()).decode(codec).encode())
    except LookupError as error:
        raise InputError(f'unknown encoding "{name}". Try utf-8, cp1252 or gbk.', "dataset.encoding") from error
    guessed = not encoding and not codec.startswith("utf")
    return text, [f"encoding: {codec}, a guess that `encoding` overrides"] * guessed


def _encoding_of(raw: Utf8) -> str | None:
    if isinstance(raw.content, File) and raw.content.scan.is_ascii:
        return "ascii"
    import chardet

    # Blocks of plain ASCII tell nothing, and the first accent may come on the last line.
    telling = b"".join(block for block in raw.blocks() if not block.isascii() or b"\0" in block)
    found = chardet.detect(telling, max_bytes=len(telling) + 1, include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"]
