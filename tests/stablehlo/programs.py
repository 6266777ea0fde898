"""The programs of programs.txt."""

import zlib
from pathlib import Path


def key_of(text):
    return f"{zlib.crc32(text.encode()):08x}"


def read_programs():
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line and not line.startswith("#"):
            pattern, _, words = line.removeprefix("* ").partition(" @@ ")
            for text in [pattern.replace("F", word, 1) for word in words.split()] or [pattern]:
                yield key_of(text), (text, line.startswith("*"))


#: For each key: the program's text, and whether it has a star.
PROGRAMS = dict(read_programs())
