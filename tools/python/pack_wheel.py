"""Makes a wheel of the folder that tools/install/pack.sh has filled.

pack_wheel.py FOLDER WHEEL PATCHELF
"""

import base64
import hashlib
import shutil
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

# A process must have one unwinder, so this keeps its name and yields to the system's.
_SHARED = "libgcc_s.so.1"


def weaken_unique_symbols(library: Path) -> None:
    """The loader keeps one STB_GNU_UNIQUE symbol for a whole process, whatever library it is in.

    Two copies of libstdc++ would so share the ids of their locales' facets, and mix those up.
    """
    dynamic_symbols, unique, weak = 11, 10, 2
    elf = bytearray(library.read_bytes())
    (headers,) = struct.unpack_from("<Q", elf, 0x28)
    header_size, count = struct.unpack_from("<HH", elf, 0x3A)
    for header in range(headers, headers + count * header_size, header_size):
        kind, start, size, entry_size = struct.unpack_from("<4xI16xQQ16xQ", elf, header)
        if kind != dynamic_symbols:
            continue
        for info in range(start + 4, start + size, entry_size):
            if elf[info] >> 4 == unique:
                elf[info] = weak << 4 | elf[info] & 15
    library.write_bytes(elf)


class Isolator:
    """Gives a library private copies of those that it needs, under names that no other has.

    The loader would otherwise take a library of that name that Python has already loaded, such as
    the system's older libstdc++.
    """

    def __init__(self, root: Path, patchelf: str) -> None:
        self.bundled = root / "lib/npukit"
        self.private = root / "lib/private"
        self.private.mkdir()
        self.patchelf = patchelf

    def patch(self, *arguments: str | Path) -> str:
        return subprocess.check_output([self.patchelf, *arguments], text=True)

    def isolate(self, library: Path, search_path: str) -> None:
        weaken_unique_symbols(library)
        changes = []
        for name in self.patch("--print-needed", library).split():
            if not (self.bundled / name).exists():
                continue
            copy = self.private / (
                name if name == _SHARED else name.replace(".so", "-npukit.so", 1)
            )
            if not copy.exists():
                shutil.copyfile(self.bundled / name, copy)
                self.patch("--set-soname", copy.name, copy)
                self.isolate(copy, "$ORIGIN")
            changes += ["--replace-needed", name, copy.name]
        if changes:
            self.patch(*changes, library)
        self.patch("--force-rpath", "--set-rpath", search_path, library)


def replace_links(folder: Path) -> None:
    """A wheel cannot hold symbolic links."""
    moved: dict[Path, Path] = {}
    for link, target in [(path, path.resolve()) for path in folder.iterdir() if path.is_symlink()]:
        link.unlink()
        if target in moved:
            shutil.copyfile(moved[target], link)
        else:
            moved[target] = target.rename(link)


def write_wheel(root: Path, wheel: Path) -> None:
    name, version, tag = wheel.stem.split("-", 2)
    info = f"{name}-{version}.dist-info"
    (root / "dist-info/WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: npukit\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    records = []
    with zipfile.ZipFile(wheel, "w") as archive:

        def add(place: str, data: bytes, mode: int) -> None:
            entry = zipfile.ZipInfo(place)
            entry.external_attr = mode << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)

        for path in sorted(filter(Path.is_file, root.rglob("*"))):
            inside = path.relative_to(root)
            place = f"{info}/{path.name}" if inside.parts[0] == "dist-info" else f"{name}/{inside}"
            data = path.read_bytes()
            add(place, data, 0o100755 if inside.parts[0] == "bin" else 0o100644)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            records.append(f"{place},sha256={digest},{len(data)}\n")
        add(f"{info}/RECORD", "".join([*records, f"{info}/RECORD,,\n"]).encode(), 0o100644)


def main(root: Path, wheel: Path, patchelf: str) -> None:
    isolator = Isolator(root, patchelf)
    for module in list(root.glob("lib/_core.*")):
        isolator.isolate(module.rename(root / module.name), "$ORIGIN/lib/private")
    isolator.isolate(root / "lib/libnpukit_sim.so", "$ORIGIN/private")
    replace_links(isolator.bundled)
    with (root / "share/licenses/npukit/NOTICES").open("a") as notices:
        notices.write("\nlib/private has copies of some under other names.\n")
        notices.write("nanobind (BSD-3-Clause) is compiled into the Python modules.\n")
    (licence,) = Path(sys.prefix).glob("lib/*.??/site-packages/nanobind-*/**/LICENSE")
    (root / "share/licenses/npukit/nanobind").mkdir()
    shutil.copy(licence, root / "share/licenses/npukit/nanobind")
    write_wheel(root, wheel)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
