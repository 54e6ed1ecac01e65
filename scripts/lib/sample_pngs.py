"""Writes one black and white picture into a folder as each sort of PNG, and some files that are odd or broken."""

import pathlib
import struct
import sys
import zlib

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
PICTURE = [[(row * column) % 3 == 1 for column in range(8)] for row in range(5)]


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(width, height, depth, colour, rows, extra=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, 0))
    data = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + extra + data + chunk(b"IEND", b"")


def picture(depth, colour, black, white, extra=b""):
    rows = [b"".join(bytes(white if pixel else black) for pixel in row) for row in PICTURE]
    return png(8, 5, depth, colour, rows, extra)


palette = chunk(b"PLTE", bytes([255] * 3 + [0] * 3))
rgb = picture(8, RGB, [0] * 3, [255] * 3)
files = {
    "same-rgb": rgb,
    "same-rgb-16": picture(16, RGB, [0] * 6, [255] * 6),
    "same-rgba": picture(8, RGBA, [0, 0, 0, 200], [255, 255, 255, 100]),
    "same-grey": picture(8, GREY, [0], [255]),
    "same-grey-1": png(8, 5, 1, GREY, [bytes([sum(bit << 7 - at for at, bit in enumerate(row))]) for row in PICTURE]),
    "same-grey-16": picture(16, GREY, [0] * 2, [255] * 2),
    "same-grey-alpha": picture(8, GREY_ALPHA, [0, 200], [255, 100]),
    "same-palette": picture(8, PALETTE, [1], [0], palette),
    "same-palette-alpha": picture(8, PALETTE, [1], [0], palette + chunk(b"tRNS", bytes([100, 200]))),
    "one-pixel": png(1, 1, 8, GREY, [b"\x80"]),
    "bad-empty": b"",
    "bad-text": b"This is not a picture.\n",
    "bad-cut-off": rgb[:50],
    "bad-no-width": png(0, 5, 8, GREY, [b""] * 5),
    "bad-vast": png(1 << 20, 1 << 20, 8, RGB, []),
}
for name, contents in files.items():
    pathlib.Path(sys.argv[1], f"{name}.png").write_bytes(contents)
