"""Small files of microscopes, put together from their formats' layouts.

A voxel holds x + 10y + 100z + 1000 channel + 5000 time + 20000 scene, over 6 x 5 x 4 voxels of
0.5 x 0.5 x 2 um, two channels and three time points, which were taken 2 and 7 seconds after the first.
"""

import gzip
import itertools
import json
import struct
import zlib
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from PIL import Image

Array = Any

# Scene, time, channel, z, y, x.
VALUES = np.tensordot([20000, 5000, 1000, 100, 10, 1], np.indices((2, 3, 2, 4, 5, 6)), 1).astype(
    "<u2"
)
COLOURS = np.moveaxis(VALUES[0, 0, 0, 0] + np.array([0, 100, 200])[:, None, None], 0, -1).astype(
    "u1"
)
SECONDS = [100, 102, 107]
NAMES = {"DAPI": "0000FF", "GFP": "00FF00"}


def czi(tiles: list[tuple[dict[str, int], Any, int]], pixel_type: int, packing: int = 0) -> bytes:
    """A tile is its place, its pixels, and how many times finer the image is."""

    def segment(name: bytes, data: bytes) -> bytes:
        return struct.pack("<16sqq", name, len(data), len(data)) + data

    channels = "".join(
        f'<Channel Name="{n}"><Color>#FF{c}</Color></Channel>' for n, c in NAMES.items()
    )
    scales = {"X": 5e-7, "Y": 5e-7, "Z": 2e-6}
    xml = (
        f"<ImageDocument><Metadata><Information><Image><Dimensions><Channels>{channels}</Channels>"
        "<T><Positions><Interval><Increment>1.5</Increment></Interval></Positions></T></Dimensions></Image></Information><Scaling><Items>"
        + "".join(f'<Distance Id="{a}"><Value>{m}</Value></Distance>' for a, m in scales.items())
        + "</Items></Scaling></Metadata></ImageDocument>"
    ).encode()
    start = 32 + 512
    body = segment(b"ZISRAWMETADATA", struct.pack("<i252x", len(xml)) + xml)
    directory = struct.pack("<i124x", len(tiles))
    for place, pixels, factor in tiles:
        entry = struct.pack(
            "<2siqiiB5xi", b"DV", pixel_type, start + len(body), 0, packing, factor > 1, len(place)
        )
        for axis, at in place.items():
            stored = {"X": pixels.shape[1], "Y": pixels.shape[0]}.get(axis, 1)
            size = stored * factor if axis in "XY" else 1
            entry += struct.pack("<4siifi", axis.encode(), at, size, 0, stored)
        header = (struct.pack("<iiq", 0, 0, pixels.nbytes) + entry).ljust(256, b"\0")
        body += segment(b"ZISRAWSUBBLOCK", header + pixels.tobytes())
        directory += entry
    entry = struct.pack("<2s10xq20x8s80s", b"A1", start + len(body), b"CZTIMS", b"TimeStamps")
    body += segment(b"ZISRAWATTACH", struct.pack("<q8x128s112xii3d", 32, entry, 32, 3, *SECONDS))
    attachments = start + len(body)
    body += segment(b"ZISRAWATTDIR", struct.pack("<i252x", 1) + entry)
    first = struct.pack("<ii44xqq4xq", 1, 0, start + len(body), start, attachments).ljust(
        512, b"\0"
    )
    return segment(b"ZISRAWFILE", first) + body + segment(b"ZISRAWDIRECTORY", directory)


def write_czi(folder: Path) -> None:
    tiles = []
    for s, t, c, z in np.ndindex(VALUES.shape[:4]):
        place = {"X": 100 * s - 7, "Y": 3, "C": c, "Z": z, "T": t, "S": s}
        plane = VALUES[s, t, c, z]
        # The later tile covers the wrong column of the earlier one, and comes first in the file.
        tiles.append((place | {"X": place["X"] + 3, "M": 1}, plane[:, 3:], 1))
        tiles.append((place | {"M": 0}, plane[:, [0, 1, 2, 0]], 1))
    tiles.append((tiles[-1][0], VALUES[0, 0, 0, 0, :2, :3], 2))
    (folder / "mosaic.czi").write_bytes(czi(tiles, 1))
    # Each level has values of its own: x + 10y, and 1000 times its factor.
    tiles = [
        ({"X": 50 + x, "Y": y - 9, "C": 0}, field[y // f :, x // f :][:9, :9], f)
        for f in (1, 3)
        for field in [np.tensordot([10, 1], np.indices((36 // f, 54 // f)), 1) + 1000 * f]
        for y in range(0, 36, 9 * f)
        for x in range(0, 54, 9 * f)
    ]
    tiles = [(place, pixels.astype("<u2"), factor) for place, pixels, factor in tiles]
    (folder / "pyramid.czi").write_bytes(czi(tiles, 1))
    colour = [({"X": 0, "Y": 0, "C": 0}, COLOURS[..., ::-1], 1)]
    (folder / "colour.czi").write_bytes(czi(colour, 3))
    (folder / "jpeg xr.czi").write_bytes(czi(colour, 3, 4))


def nd2_item(name: str, value: object) -> bytes:
    def start(kind: int) -> bytes:
        return bytes([kind, len(name) + 1]) + f"{name}\0".encode("utf-16-le")

    if isinstance(value, dict):
        inner = b"".join(nd2_item(key, own) for key, own in value.items())
        length = len(start(11)) + 12 + len(inner)
        return start(11) + struct.pack("<IQ", len(value), length) + inner + bytes(8 * len(value))
    if isinstance(value, str):
        return start(8) + f"{value}\0".encode("utf-16-le")
    if isinstance(value, bytes):
        return start(9) + struct.pack("<Q", len(value)) + value
    kind, form = (6, "<d") if isinstance(value, float) else (3, "<I")
    return start(kind) + struct.pack(form, value)


def nd2(planned_times: int, is_packed: bool) -> bytes:
    def loop(kind: int, settings: dict[str, Any], inner: object = None, **more: object) -> object:
        below = {"ppNextLevelEx": {"i0000000000": inner}} if inner else {}
        return {"eType": kind, "uLoopPars": settings} | more | below

    points = {f"i{i:010}": {"dPosName": name} for i, name in enumerate(["A1", "off", "B2"])}
    stack = loop(4, {"uiCount": 4, "dZStep": 2.0})
    places = loop(2, {"uiCount": 3, "Points": points}, stack, pItemValid=b"\1\0\1")
    times = {"uiCount": planned_times, "dStart": 0.0, "dPeriod": 1.0, "dDuration": 0.0}
    planes = {
        f"a{i}": {
            "sDescription": name,
            "uiCompCount": 1,
            "uiColor": int.from_bytes(bytes.fromhex(colour), "little"),
        }
        for i, (name, colour) in enumerate(NAMES.items())
    }
    attributes = {
        "uiWidth": 6,
        "uiWidthBytes": 28,
        "uiHeight": 5,
        "uiComp": 2,
        "uiSequenceCount": 24,
    }
    attributes |= {
        "uiBpcInMemory": 16,
        "uiBpcSignificant": 16,
        "eCompression": 0 if is_packed else 2,
    }
    picture = {"bCalibrated": 1, "dCalibration": 0.5, "dAspect": 1.0}
    chunks = {
        "ImageAttributesLV!": nd2_item("SLxImageAttributes", attributes),
        "ImageMetadataLV!": nd2_item("SLxExperiment", loop(1, times, places)),
        "ImageMetadataSeqLV|0!": nd2_item(
            "SLxPictureMetadata", picture | {"sPicturePlanes": {"uiCount": 2, "sPlaneNew": planes}}
        ),
    }
    for number, (t, s, z) in enumerate(np.ndindex(3, 2, 4)):
        rows = np.pad(VALUES[s, t, :, z].transpose(1, 2, 0), ((0, 0), (0, 1), (0, 0))).tobytes()
        chunks[f"ImageDataSeq|{number}!"] = bytes(8) + (zlib.compress(rows) if is_packed else rows)
    # Later positions and slices are taken later, and the more so the later the time point.
    lags = np.arange(8) * 10.0 * np.arange(1, 4)[:, None]
    chunks["CustomData|AcqTimesCache!"] = (1000 * np.array(SECONDS)[:, None] + lags).tobytes()
    if is_packed:
        chunks["ImageMetadataLV!"] = b"L" + bytes(11) + zlib.compress(chunks["ImageMetadataLV!"])

    def chunk(name: str, data: bytes) -> bytes:
        return struct.pack("<IIQ", 0x0ABECEDA, len(name), len(data)) + name.encode() + data

    whole = chunk("ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0"))
    listed = b""
    for name, data in chunks.items():
        listed += name.encode() + struct.pack("<QQ", len(whole), len(data))
        whole += chunk(name, data)
    listed += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(whole))
    return whole + chunk("ND2 FILEMAP SIGNATURE NAME 0001!", listed)


def lif(attachment: str = "") -> bytes:
    stored = VALUES.transpose(1, 0, 3, 2, 4, 5).copy()
    t, s, z, c, y, x = stored.strides
    axes = [(1, 6, 2.5e-6, x), (2, 5, 2e-6, y), (3, 4, -6e-6, z), (10, 2, 0, s), (4, 3, 7, t)]
    ticks = " ".join(f"{0x1D27ACE506A6F90 + s * 10**7 + i:x}" for s in SECONDS for i in range(16))
    xml = (
        '<LMSDataContainerHeader Version="2"><Element Name="all"><Children><Element Name="Zelle ä">'
        "<Data><Image><ImageDescription><Channels>"
        + "".join(
            f'<ChannelDescription DataType="0" ChannelTag="0" Resolution="16" Min="0" Max="65535" NameOfMeasuredQuantity="" Unit="" IsLUTInverted="0" LUTName="{name}" BytesInc="{i * c}" BitInc="0"/>'
            for i, name in enumerate(["Blue", "Green"])
        )
        + "</Channels><Dimensions>"
        + "".join(
            f'<DimensionDescription DimID="{kind}" NumberOfElements="{count}" Origin="0" Length="{length}" Unit="{"s" if kind == 4 else "m"}" BytesInc="{stride}" BitInc="0"/>'
            for kind, count, length, stride in axes
        )
        + f"</Dimensions></ImageDescription>{attachment}"
        f'<TimeStampList NumberOfTimeStamps="48">{ticks}</TimeStampList></Image></Data>'
        f'<Memory Size="{stored.nbytes}" '
        'MemoryBlockID="B1"/></Element></Children></Element></LMSDataContainerHeader>'
    )
    header = struct.pack("<iicI", 0x70, 2 * len(xml) + 5, b"*", len(xml)) + xml.encode("utf-16-le")
    block = struct.pack("<iicQcI", 0x70, 18, b"*", stored.nbytes, b"*", 2) + "B1".encode(
        "utf-16-le"
    )
    return header + block + bytes(stored)


def crc32c(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return struct.pack("<I", crc ^ 0xFFFFFFFF)


def cells(values: Array, shape: list[int]) -> dict[tuple[int, ...], Any]:
    counts = [-(-whole // part) for whole, part in zip(values.shape, shape, strict=True)]
    padded = np.pad(values, [(0, part) for part in shape])
    return {
        place: padded[
            tuple(slice(i * part, (i + 1) * part) for i, part in zip(place, shape, strict=True))
        ]
        for place in itertools.product(*map(range, counts))
    }


def put(path: Path, data: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())


def write_zarr(folder: Path) -> None:
    axes = [{"name": "t", "unit": "millisecond"}, {"name": "c"}] + [
        {"name": n, "unit": "nanometer"} for n in "zyx"
    ]
    scale = [{"type": "scale", "scale": [250, 1, 2000, 500, 500]}]
    ome = {
        "multiscales": [
            {"axes": axes, "datasets": [{"path": "0", "coordinateTransformations": scale}]}
        ],
        "omero": {"channels": [{"label": name, "color": colour} for name, colour in NAMES.items()]},
    }
    put(folder / "plate.zarr/.zgroup", {"zarr_format": 2})
    for scene, well in enumerate(["2", "10"]):
        root, shape = folder / "plate.zarr" / well, [2, 1, 3, 4, 4]
        put(root / ".zgroup", {"zarr_format": 2})
        put(root / ".zattrs", ome)
        array = {"zarr_format": 2, "shape": VALUES.shape[1:], "chunks": shape, "dtype": ">u2"}
        put(
            root / "0/.zarray",
            array | {"order": "F", "compressor": {"id": "zlib"}, "fill_value": 0, "filters": None},
        )
        for place, cell in cells(VALUES[scene], shape).items():
            put(
                root / "0" / ".".join(map(str, place)),
                zlib.compress(cell.astype(">u2").tobytes("F")),
            )

    root, shape, inner = folder / "shards.zarr", [3, 2, 4, 4, 6], [1, 2, 2, 2, 3]
    put(root / "zarr.json", {"zarr_format": 3, "node_type": "group", "attributes": {"ome": ome}})
    plain = {"name": "bytes", "configuration": {"endian": "little"}}
    turned = {"name": "transpose", "configuration": {"order": [0, 2, 3, 4, 1]}}
    sharding = {
        "chunk_shape": inner,
        "codecs": [turned, plain, {"name": "gzip", "configuration": {"level": 5}}],
        "index_codecs": [plain, {"name": "crc32c"}],
        "index_location": "start",
    }
    array = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": VALUES.shape[1:],
        "data_type": "uint16",
    }
    array |= {
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": shape}},
        "chunk_key_encoding": {"name": "default"},
        "fill_value": 7,
        "codecs": [{"name": "sharding_indexed", "configuration": sharding}],
    }
    put(root / "0/zarr.json", array)
    for place, shard in cells(VALUES[0], shape).items():
        chunks = cells(shard, inner)
        index, data = b"", b""
        for within, cell in chunks.items():
            # The first time point is left to the fill value.
            packed = gzip.compress(cell.transpose(0, 2, 3, 4, 1).tobytes(), mtime=0) * (
                within[0] > 0
            )
            entry = (16 * len(chunks) + 4 + len(data), len(packed)) if packed else (-1, -1)
            index, data = index + struct.pack("<qq", *entry), data + packed
        put(root / "0/c" / "/".join(map(str, place)), index + crc32c(index) + data)


def mrc() -> bytes:
    """Big-endian, with columns along y, rows along z and sections along x."""
    header = struct.pack(">10i6f3i", 6, 5, 4, 6, 0, 0, 0, 4, 6, 5, 80, 30, 50, 90, 90, 90, 2, 3, 1)
    header = header.ljust(88, b"\0") + struct.pack(">ii", 1, 16)
    header = (header.ljust(208, b"\0") + b"MAP \x11\x11").ljust(1024 + 16, b"\0")
    return header + bytes(VALUES[0, 0, 0].astype(">u2"))


def write_instruments(folder: Path) -> None:
    write_czi(folder)
    put(folder / "loops.nd2", nd2(3, False))
    put(folder / "stopped.nd2", nd2(9, True))
    put(folder / "tiles.lif", lif())
    # The second tile lies 4 pixels left of the first, and 1 below.
    stage = '<Tile PosX="0.01" PosY="0.02"/><Tile PosX="0.0100005" PosY="0.020002"/>'
    scan = f'<Attachment Name="TileScanInfo" FlipX="1" FlipY="0" SwapXY="1">{stage}</Attachment>'
    put(folder / "scan.lif", lif(scan))
    write_zarr(folder)
    put(folder / "turned.mrc", mrc())
    affine = np.array([[-0.5, 0, 0, 10], [0, 0, 2, 20], [0, -1, 0, 30], [0, 0, 0, 1]])
    for name in ("brain.mgz", "brain.mgh"):
        nibabel.save(nibabel.MGHImage(VALUES[0, :, 0].T.astype("i2"), affine), folder / name)
    Image.fromarray(COLOURS).save(folder / "colour.webp", lossless=True)
