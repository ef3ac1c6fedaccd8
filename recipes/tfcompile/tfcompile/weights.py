"""Moves the weights from their own object file into the model's, so that a program links one.

`ld -r` would need binutils for each target, and would keep XLA's padding: it rounds the size and
the alignment of each weight up to a power of two.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

from tfcompile.flags import Refused

# ELF, 64-bit, little-endian.
MAGIC = b"\x7fELF\x02\x01"
# The file header's e_shoff, and its e_shnum with e_shstrndx.
TABLE_AT, COUNTS_AT = 0x28, 0x3C
SECTION = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")
SHT_PROGBITS, SHT_SYMTAB, SHF_ALLOC, STB_GLOBAL = 1, 2, 2, 1
# A weight starts with its size, and the generated header finds its values this far in.
ALIGNMENT = 64


@dataclass
class Section:
    name: int = 0
    type: int = 0
    flags: int = 0
    address: int = 0
    offset: int = 0
    size: int = 0
    link: int = 0
    info: int = 0
    alignment: int = 0
    entry_size: int = 0


class Object:
    def __init__(self, path: Path) -> None:
        self.data = bytearray(path.read_bytes())
        if not self.data.startswith(MAGIC):
            raise Refused(
                "for this target, the weights need an object file of their own. "
                "Give --out_constant_buffers_object FILE, and link that too."
            )
        (table,) = struct.unpack_from("<Q", self.data, TABLE_AT)
        count, names = struct.unpack_from("<HH", self.data, COUNTS_AT)
        rows = self.data[table : table + count * SECTION.size]
        self.sections = [Section(*row) for row in SECTION.iter_unpack(rows)]
        self.section_names = self.sections[names]
        (self.symbols,) = (section for section in self.sections if section.type == SHT_SYMTAB)
        self.symbol_names = self.sections[self.symbols.link]

    def read(self, section: Section) -> bytes:
        return bytes(self.data[section.offset : section.offset + section.size])

    def append(self, data: bytes | memoryview) -> int:
        """Returns its offset in the file."""
        self.data += bytes(-len(self.data) % ALIGNMENT)
        self.data += data
        return len(self.data) - len(data)

    def extend(self, section: Section, more: bytes) -> int:
        """Writes a longer copy of a section, and returns the offset of `more` in it."""
        section.offset = self.append(self.read(section) + more)
        section.size += len(more)
        return section.size - len(more)

    def weights(self) -> Iterator[tuple[bytes, int, memoryview]]:
        """The name, the kind and the unpadded contents of each global symbol."""
        names = self.read(self.symbol_names)
        for name, kind, _, section, value, _ in SYMBOL.iter_unpack(self.read(self.symbols)):
            if kind >> 4 == STB_GLOBAL:
                start = self.sections[section].offset + value
                (size,) = struct.unpack_from("<Q", self.data, start)
                contents = memoryview(self.data)[start : start + ALIGNMENT + size]
                yield names[name : names.index(0, name) + 1], kind, contents


def merge(weights: Path, into: Path) -> None:
    model = Object(into)
    section = Section(
        name=model.extend(model.section_names, b".rodata.weights\0"),
        type=SHT_PROGBITS,
        flags=SHF_ALLOC,
        offset=model.append(b""),
        alignment=ALIGNMENT,
    )
    names, symbols = bytearray(), bytearray()
    for name, kind, contents in Object(weights).weights():
        value = model.append(contents) - section.offset
        name_at = model.symbol_names.size + len(names)
        symbols += SYMBOL.pack(name_at, kind, 0, len(model.sections), value, len(contents))
        names += name
    section.size = len(model.data) - section.offset
    # All is added at the end, so the indices that the model's relocations hold stay true.
    model.extend(model.symbol_names, bytes(names))
    model.extend(model.symbols, bytes(symbols))
    sections = [*model.sections, section]
    table = model.append(b"".join(SECTION.pack(*astuple(each)) for each in sections))
    struct.pack_into("<Q", model.data, TABLE_AT, table)
    struct.pack_into("<H", model.data, COUNTS_AT, len(sections))
    into.write_bytes(model.data)
