"""Makes a wheel that was built on Debian 12 run on glibc 2.28.

Its binaries ask for recent versions of a few symbols that have long been there, and for a few that
python/OldGlibc.c supplies. This takes the versions off both, and adds that library.
"""

import argparse
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

#: The last versions that `manylinux_2_28` allows.
NEWEST = {"GLIBC": (2, 28), "GLIBCXX": (3, 4, 24), "CXXABI": (1, 3, 11)}
SUPPLEMENT = "graphkiln-old-glibc.so"
UNVERSIONED = 1


def parsed(version: str) -> tuple[str, tuple[int, ...]]:
    family, _, number = version.rpartition("_")
    return family, tuple(map(int, number.split("."))) if family in NEWEST else ()


def drop_recent_versions(path: Path) -> None:
    content = bytearray(path.read_bytes())
    with path.open("rb") as file:
        elf: Any = ELFFile(file)
        needs = elf.get_section_by_name(".gnu.version_r")
        if needs is None:
            return
        versions, symbols = [], elf.get_section_by_name(".gnu.version")
        position = needs["sh_offset"]
        for library, names in needs.iter_versions():
            offset = position + library["vn_aux"]
            for name in names:
                versions.append((parsed(name.name), offset, name))
                offset += name["vna_next"]
            position += library["vn_next"]
        indices = range(symbols["sh_offset"], symbols["sh_offset"] + symbols["sh_size"], 2)

    for (family, number), offset, name in versions:
        if number <= NEWEST.get(family, ()):
            continue
        for index in indices:
            if struct.unpack_from("<H", content, index) == (name["vna_other"],):
                struct.pack_into("<H", content, index, UNVERSIONED)
        # The loader also checks the versions that no symbol has, so this becomes the oldest.
        _, _, oldest = min((v for v in versions if v[0][0] == family), key=lambda v: v[0])
        struct.pack_into("<I", content, offset, oldest["vna_hash"])
        struct.pack_into("<I", content, offset + 8, oldest["vna_name"])
    path.write_bytes(content)


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("supplement", type=Path, help="the library of OldGlibc.c")
    parser.add_argument("folder", type=Path, help="for the result")
    args = parser.parse_args()
    tag = "manylinux_2_28_" + args.wheel.stem.rpartition("linux_")[2]
    wheel = sys.executable, "-m", "wheel"
    with tempfile.TemporaryDirectory() as scratch:
        run(*wheel, "unpack", args.wheel, "--dest", scratch)
        (root,) = Path(scratch).iterdir()
        binaries = [root / "graphkiln/bin/graphkiln", *root.glob("graphkiln/lib/*")]
        for binary in binaries:
            run("patchelf", "--add-needed", SUPPLEMENT, binary)
        binaries.append(Path(shutil.copy(args.supplement, root / "graphkiln/lib" / SUPPLEMENT)))
        for binary in binaries:
            drop_recent_versions(binary)
        (listing,) = root.glob("*.dist-info/WHEEL")
        listing.write_text(listing.read_text().replace(args.wheel.stem.rpartition("-")[2], tag))
        args.folder.mkdir(exist_ok=True)
        run(*wheel, "pack", root, "--dest-dir", args.folder)
    (result,) = args.folder.glob(f"{args.wheel.stem.rpartition('-')[0]}-{tag}.whl")
    verdict = " ".join(run(sys.executable, "-m", "auditwheel", "show", result).split())
    consistent = verdict.partition('platform tag: "')[2].partition('"')[0].split("_")
    if consistent[0] != "manylinux" or tuple(map(int, consistent[1:3])) > NEWEST["GLIBC"]:
        result.unlink()
        sys.exit(verdict)
    print(
        f"{result}: {result.stat().st_size / 1e6:.1f} MB; auditwheel allows {'_'.join(consistent)}"
    )


if __name__ == "__main__":
    main()
