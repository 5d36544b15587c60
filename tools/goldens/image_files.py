"""Makes the image files that tools/goldens/image.py has Pillow decode."""

import io
import random
import struct
import zlib
from collections.abc import Iterator
from typing import Any

from PIL import ExifTags, Image, ImageDraw, PngImagePlugin

type NamedFile = tuple[str, bytes]

# Odd, so that chroma blocks, packed bits and interlace passes all have a ragged edge.
WIDTH, HEIGHT = 19, 13
# PNG colour type: (samples per pixel, bit depths).
PNG_TYPES = {
    0: (1, (1, 2, 4, 8, 16)),
    2: (3, (8, 16)),
    3: (1, (1, 2, 4, 8)),
    4: (2, (8, 16)),
    6: (4, (8, 16)),
}
# Each pass as (left, top, column step, row step).
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]


def noise(height: int, width: int, mode: str = "RGB") -> Any:
    """The same bytes as Noise in models/image/testing.h."""
    state = 1
    data = bytearray(height * width * len(mode))
    for i in range(len(data)):
        state = (state * 1664525 + 1013904223) % 2**32
        data[i] = state >> 24
    return Image.frombytes(mode, (width, height), bytes(data))


def scene(height: int, width: int) -> Any:
    """A red house on grass, under a yellow sun."""
    image = Image.new("RGB", (width, height), "skyblue")
    draw = ImageDraw.Draw(image)
    unit, x, ground = min(height, width) / 10, width * 0.35, height * 0.7
    eaves = ground - 2 * unit
    draw.rectangle((0, ground, width, height), "forestgreen")
    draw.circle((width * 0.8, height * 0.2), unit, "gold")
    draw.rectangle((x - 2 * unit, eaves, x + 2 * unit, ground + unit), "firebrick")
    draw.polygon([(x - 2.5 * unit, eaves), (x + 2.5 * unit, eaves), (x, eaves - 2 * unit)], "gray")
    draw.rectangle((x - unit / 2, ground - unit, x + unit / 2, ground + unit), "white")
    return image


def _saved(image: Any, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def _png_header(width: int, height: int, depth: int, kind: int, interlaced: bool) -> bytes:
    fields = struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", fields)


def _png(
    kind: int, depth: int, *, interlaced: bool, before: bytes = b"", after: bytes = b""
) -> bytes:
    """Random pixels. Pillow cannot write interlaced files, nor most depths."""
    generator = random.Random(kind * 100 + depth)
    rows = b""
    for left, top, across, down in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        bits = len(range(left, WIDTH, across)) * PNG_TYPES[kind][0] * depth
        for _ in range(top, HEIGHT, down):
            # Zeros give 16-bit samples on both sides of 255.
            row = generator.randbytes((bits + 7) // 8)
            rows += b"\0" + bytes(byte if generator.random() < 0.7 else 0 for byte in row)
    palette = _chunk(b"PLTE", generator.randbytes(3 << depth)) if kind == 3 else b""
    header = _png_header(WIDTH, HEIGHT, depth, kind, interlaced) + palette + before
    return header + _chunk(b"IDAT", zlib.compress(rows)) + after + _chunk(b"IEND", b"")


def _exif(orientation: int) -> bytes:
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[ExifTags.Base.Make] = "camera"
    exif[ExifTags.Base.Orientation] = orientation
    return bytes(exif.tobytes())


def _png_files() -> Iterator[NamedFile]:
    for kind, (_, depths) in PNG_TYPES.items():
        for depth in depths:
            yield f"type{kind}_depth{depth}.png", _png(kind, depth, interlaced=False)
            yield f"type{kind}_depth{depth}_interlaced.png", _png(kind, depth, interlaced=True)
    extras = {
        "palette_alpha": (3, _chunk(b"tRNS", bytes(range(100)))),
        "transparent_colour": (2, _chunk(b"tRNS", bytes(6))),
        "transparent_grey": (0, _chunk(b"tRNS", bytes(2))),
        "gamma": (2, _chunk(b"gAMA", struct.pack(">I", 100_000))),
    }
    for name, (kind, chunk) in extras.items():
        yield f"{name}.png", _png(kind, 8, interlaced=False, before=chunk)
    yield "late_exif.png", _png(0, 8, interlaced=False, after=_chunk(b"eXIf", _exif(8)[6:]))
    yield "no_end.png", _png(0, 8, interlaced=False)[:-12]
    grey = noise(HEIGHT, WIDTH, "L")
    yield "exif.png", _saved(grey, "PNG", exif=_exif(6))
    texts = {
        "xmp": ("XML:com.adobe.xmp", "<tiff:Orientation>3</tiff:Orientation>"),
        "raw_profile": ("Raw profile type exif", f"\nexif\n 50\n{_exif(5).hex()}\n"),
    }
    for name, (key, text) in texts.items():
        info = PngImagePlugin.PngInfo()
        info.add_itxt(key, text)
        yield f"{name}.png", _saved(grey, "PNG", pnginfo=info)


def _jpeg_files() -> Iterator[NamedFile]:
    colour, grey = noise(HEIGHT, WIDTH), noise(HEIGHT, WIDTH, "L")
    for name in ("4:4:4", "4:2:2", "4:2:0"):
        yield f"{name.replace(':', '')}.jpg", _saved(colour, "JPEG", subsampling=name)
    yield "progressive.jpg", _saved(colour, "JPEG", progressive=True)
    yield "restarts.jpg", _saved(colour, "JPEG", restart_marker_blocks=1)
    yield "rgb.jpg", _saved(colour, "JPEG", keep_rgb=True)
    yield "grey.jpg", _saved(grey, "JPEG")
    cmyk = _saved(noise(HEIGHT, WIDTH, "CMYK"), "JPEG")
    yield "cmyk.jpg", cmyk
    transform = cmyk.index(b"Adobe") + 11
    yield "ycck.jpg", cmyk[:transform] + b"\2" + cmyk[transform + 1 :]
    yield "stray_bytes.jpg", _saved(grey, "JPEG").replace(b"\xff\xdb", b"\0\0\xff\xdb", 1) + b"more"
    for orientation in range(10):
        yield f"orientation{orientation}.jpg", _saved(grey, "JPEG", exif=_exif(orientation))
    xmp = b'<x tiff:Orientation="6"/>'
    yield "xmp.jpg", _saved(grey, "JPEG", xmp=xmp)
    yield "exif_and_xmp.jpg", _saved(grey, "JPEG", xmp=xmp, exif=_exif(1))


def _webp_files() -> Iterator[NamedFile]:
    colour, clear = noise(HEIGHT, WIDTH), noise(HEIGHT, WIDTH, "RGBA")
    yield "lossy.webp", _saved(colour, "WEBP")
    yield "lossless.webp", _saved(colour, "WEBP", lossless=True)
    yield "alpha.webp", _saved(clear, "WEBP")
    yield "exif.webp", _saved(colour, "WEBP", exif=_exif(6))
    yield "animated.webp", _saved(clear, "WEBP", save_all=True, append_images=[colour])


def _gif_files() -> Iterator[NamedFile]:
    # Pillow interlaces only pictures of 16 pixels or more on each side.
    colour = noise(WIDTH, WIDTH).quantize(20)
    yield "interlaced.gif", _saved(colour, "GIF", interlace=True)
    yield "grey.gif", _saved(noise(HEIGHT, WIDTH, "L"), "GIF", comment="a" * 300)
    yield "animated.gif", _saved(colour, "GIF", save_all=True, append_images=[colour.rotate(90)])
    for name, options in {"inset": {}, "inset_transparent": {"transparency": 5}}.items():
        file = _saved(colour, "GIF", interlace=False, **options)
        place = file.index(b",\0\0\0\0") + 1
        moved = file[10:place] + struct.pack("<HH", 2, 3) + file[place + 4 :]
        yield f"{name}.gif", file[:6] + struct.pack("<HH", 25, 20) + moved


def _bmp(bits: int, compression: int, extra: bytes, data: bytes, height: int = HEIGHT) -> bytes:
    """`extra` is the palette or the masks."""
    info = struct.pack("<IiiHHI20x", 40, WIDTH, height, 1, bits, compression)
    return b"BM" + struct.pack("<8xI", 54 + len(extra)) + info + extra + data


def _bmp_files() -> Iterator[NamedFile]:
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        yield f"{mode}.bmp", _saved(noise(HEIGHT, WIDTH).convert(mode), "BMP")
    draw = random.Random(0).randbytes
    data = draw(4 * WIDTH * HEIGHT)
    yield "top_down.bmp", _bmp(4, 0, draw(64), data, -HEIGHT)
    yield "555.bmp", _bmp(16, 0, b"", data)
    yield "565.bmp", _bmp(16, 3, struct.pack("<3I", 0xF800, 0x7E0, 0x1F), data)
    yield "masks.bmp", _bmp(32, 3, struct.pack("<3I", 0xFF000000, 0xFF0000, 0xFF00), data)
    core = struct.pack("<8xIIHHHH", 26 + 768, 12, WIDTH, HEIGHT, 1, 8)
    yield "os2.bmp", b"BM" + core + draw(768) + data
    for bits, compression in (8, 1), (4, 2):
        # A run, pixels as they are, a move to the right, another run and the end of the row.
        rows = [
            b"\5"
            + draw(1)
            + b"\0\6"
            + draw(6 if bits == 8 else 4)
            + b"\0\2\3\0\4"
            + draw(1)
            + b"\0\0"
            for _ in range(HEIGHT)
        ]
        yield f"runs{bits}.bmp", _bmp(bits, compression, draw(4 << bits), b"".join(rows) + b"\0\1")


def valid_files() -> list[NamedFile]:
    return [*_jpeg_files(), *_png_files(), *_webp_files(), *_gif_files(), *_bmp_files()]


def files_past_limits() -> Iterator[NamedFile]:
    yield "oversized.png", _png_header(20000, 10000, 8, 2, False) + _chunk(b"IDAT", b"")
    jpeg = _saved(Image.new("L", (8, 8)), "JPEG", progressive=True)
    size = jpeg.index(b"\xff\xc2") + 5
    yield "oversized.jpg", jpeg[:size] + struct.pack(">HH", 30000, 30000) + jpeg[size + 4 :]
    last_scan = jpeg[jpeg.rindex(b"\xff\xda") : -2]
    yield "many_scans.jpg", jpeg[:-2] + last_scan * 100 + jpeg[-2:]
