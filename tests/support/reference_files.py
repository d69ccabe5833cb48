"""Small files of every format but DICOM, written by libraries that the product does not use.

Voxel (x, y, z) of each 6 x 5 (x 4) image holds x + 10y + 100z.
"""

import base64
import bz2
import io
import json
import struct
import zlib
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageOps

RAMP = np.fromfunction(lambda z, y, x: x + 10 * y + 100 * z, (4, 5, 6)).astype(np.int16)
GREY = RAMP[0].astype(np.uint8)
COLOUR = np.stack([GREY, GREY + 100, GREY + 200], axis=-1)

# In LPS: x runs posterior, y runs to the patient's right, and the origin is 10, -20, 30.
TURNED = np.array([[0, 0.75, 0, -10], [-0.5, 0, 0, 20], [0, 0, 2, 30], [0, 0, 0, 1]])


def nifti_of(values: NDArray[Any], affine: NDArray[Any] = TURNED) -> nibabel.Nifti1Image:
    return nibabel.Nifti1Image(values, affine, dtype=values.dtype)


def write_nifti(folder: Path) -> None:
    cubes = np.stack([np.pad(np.ones((n,) * 3, np.uint8), (1, 4 - n)) for n in (1, 2, 3)], -1)
    nifti_of(cubes, np.eye(4)).to_filename(folder / "growing.nii")
    # Turned by 30 degrees about z, with y leaning by about one degree.
    skewed = np.eye(4)
    skewed[:2, :2] = np.array([[0.866025, -0.5], [0.5, 0.866025]]) @ [[1, 0.02], [0, 1]]
    images = {
        "turned.nii.gz": nifti_of(RAMP.T),
        "turned.nii": nifti_of(RAMP.T),
        "times.nii.gz": nifti_of(np.stack([RAMP.T, RAMP.T + 1000], axis=-1)),
        "wide labels.nii": nifti_of(RAMP.T.astype(np.int64)),
        "not finite.nii": nifti_of(np.array([[[1]], [[np.inf]], [[np.nan]]], np.float32)),
        "skewed.nii": nifti_of(RAMP.T, skewed),
        "two forms.nii": nifti_of(RAMP.T),
        "only qform.nii": nifti_of(RAMP.T),
        "microns.nii": nifti_of(RAMP.T),
    }
    images["two forms.nii"].header.set_qform(np.diag([0.5, 0.75, 2, 1]), code=1)
    images["only qform.nii"].set_qform(TURNED, code=1)
    images["only qform.nii"].set_sform(None, code=0)
    images["microns.nii"].header.set_xyzt_units("micron")
    for name, image in images.items():
        image.to_filename(folder / name)


def write_colonies(folder: Path) -> None:
    """Sixteen on a dim, unevenly lit plate, strongly compressed."""
    y, x = np.mgrid[:320, :320]
    colonies = np.clip(7.5 - np.hypot(x % 80 - 37, y % 80 - 43), 0, 1)
    light = (80 + 70 * colonies) * (0.4 + x / 400)
    noise = np.random.default_rng(1).normal(0, 3, (320, 320, 3))
    colours = light[..., None] * [1.1, 1, 0.6] + noise
    Image.fromarray(colours.round().astype(np.uint8)).save(folder / "colonies.jpg", quality=60)


def write_pictures(folder: Path) -> None:
    write_colonies(folder)
    colour = Image.fromarray(COLOUR)
    Image.fromarray(GREY).save(folder / "grey.png", dpi=(72, 72))
    Image.fromarray(GREY).save(folder / "grey.bmp")
    Image.fromarray(RAMP[3].astype(np.uint16)).save(folder / "deep.png")
    Image.fromarray(np.stack([GREY, 255 - GREY], axis=-1)).save(folder / "grey alpha.png")
    Image.fromarray(np.dstack([COLOUR, 255 - GREY])).save(folder / "alpha.png")
    Image.fromarray(np.dstack([COLOUR, 255 - GREY])).save(folder / "alpha.bmp")
    for name in ("colour.png", "colour.bmp", "colour.tif"):
        colour.save(folder / name, dpi=(72, 72))
    colour.save(folder / "colour.jpg", quality=100, subsampling=0, dpi=(72, 72))
    for bits in (2, 8):
        palette = Image.fromarray(GREY % 3, "P")
        palette.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
        palette.save(folder / f"palette {bits}.png", bits=bits)
    palette.save(folder / "palette clear.png", transparency=0)
    palette.save(folder / "palette.tif")
    palette.save(folder / "palette.bmp")
    Image.fromarray(GREY % 2 == 1).save(folder / "bits.png")
    Image.fromarray(GREY % 2 == 1).save(folder / "bits.bmp")
    Image.fromarray(GREY % 2 == 1).save(folder / "bits.tif", compression="group4")
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        for ending in ("jpg", "png", "tif"):
            path = folder / f"turned {orientation}.{ending}"
            Image.fromarray(5 * GREY).save(
                path, exif=exif, **({"quality": 100} if ending == "jpg" else {})
            )
        with Image.open(folder / f"turned {orientation}.png") as stored:
            upright = np.asarray(ImageOps.exif_transpose(stored))
        Image.fromarray(upright).save(folder / f"upright {orientation}.png")


def write_microscopy(folder: Path) -> None:
    """Channel c of time point t is 1000c + 10000t brighter."""
    stack = RAMP.astype(np.uint16)
    tczyx = np.array([[stack + 1000 * c + 10000 * t for c in range(2)] for t in range(3)])
    grey: dict[str, Any] = {"photometric": "minisblack"}
    tifffile.imwrite(folder / "stack.tif", stack, **grey)
    tifffile.imwrite(
        folder / "big tiles.tif",
        stack,
        bigtiff=True,
        tile=(16, 16),
        compression="zlib",
        byteorder=">",
        **grey,
    )
    tifffile.imwrite(
        folder / "planar.tif", COLOUR.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"
    )
    tifffile.imwrite(folder / "unnamed axes.tif", tczyx, **grey)
    tifffile.imwrite(folder / "named axes.tif", tczyx, metadata={"axes": "TCZYX"}, **grey)
    tifffile.imwrite(folder / "one directory.tif", stack, truncate=True, **grey)
    tifffile.imwrite(folder / "deep page.tif", stack, volumetric=True, **grey)
    signed = {"cf": 0, "c0": -32768, "c1": 1, "axes": "ZYX"}
    tifffile.imwrite(folder / "imagej signed.tif", stack + 32000, imagej=True, metadata=signed)
    film: np.ndarray = np.zeros((3, 2, 8, 16), np.uint8)
    film[:, 0, :, :8], film[:, 1, :, 8:] = np.reshape([200, 100, 50], (3, 1, 1)), 200
    tables: list[np.ndarray] = [
        np.outer(end, np.arange(256)) // 255 for end in ([255, 128, 0], [0, 64, 255])
    ]
    shown = {"axes": "TCYX", "LUTs": [table.astype(np.uint8) for table in tables]}
    tifffile.imwrite(folder / "film.tif", film, imagej=True, metadata=shown)
    imagej = {"axes": "TZCYX", "unit": "micron", "spacing": 2}
    for name, options in {
        "imagej.tif": {},
        "imagej one directory.tif": {"truncate": True, "byteorder": ">"},
    }.items():
        tifffile.imwrite(
            folder / name,
            tczyx.swapaxes(1, 2),
            imagej=True,
            resolution=(2, 4 / 3),
            metadata=imagej,
            **options,
        )
    tifffile.imwrite(
        folder / "imagej printed.tif",
        GREY,
        imagej=True,
        resolution=(72, 72),
        metadata={"unit": "inch"},
    )
    with tifffile.TiffWriter(folder / "two.ome.tif") as file:
        sizes = {
            "PhysicalSizeX": 0.5,
            "PhysicalSizeY": 0.75,
            "PhysicalSizeZ": 2000,
            "PhysicalSizeZUnit": "nm",
        }
        file.write(
            tczyx,
            metadata={
                "axes": "TCZYX",
                "Name": "Well 1",
                "Channel": {"Name": ["DAPI", "GFP"]},
                **sizes,
            },
            **grey,
        )
        file.write(COLOUR, photometric="rgb", metadata={"Name": "Overview"})

    blocks = "".join(
        f'<TiffData FirstZ="{z}" IFD="0"><UUID FileName="part {z}.ome.tif">urn:{z}</UUID></TiffData>'
        for z in range(4)
    )
    for name in ("slices", "channel slices", "quantised slices"):
        (folder / name).mkdir()
    for z in range(4):
        pixels = f'<Pixels DimensionOrder="XYZCT" SizeC="1" SizeT="1" SizeZ="4">{blocks}</Pixels>'
        xml = f'<OME UUID="urn:{z}"><Image>{pixels}</Image></OME>'
        tifffile.imwrite(folder / f"part {z}.ome.tif", stack[z], description=xml, metadata=None)
        tifffile.imwrite(folder / f"slices/slice {z + 8}.TIF", stack[z])
        Image.fromarray(GREY + 10 * z).quantize().save(folder / f"quantised slices/{z}.png")
        for c in range(2):
            tifffile.imwrite(folder / f"channel slices/s1_z0{z}_ch0{c}.tif", tczyx[0, c, z])
    Image.fromarray(COLOUR).save(folder / "slices/preview 1.png")


def write_large_pictures(folder: Path, noise: NDArray[np.uint8]) -> None:
    (folder / "palettes").mkdir(parents=True, exist_ok=True)
    colour = Image.fromarray(noise.reshape(512, -1, 3))
    colour.save(folder / "colour.jpg", quality=100)
    colour.save(folder / "colour.bmp")
    palette = Image.fromarray(noise.reshape(512, -1))
    palette.putpalette(noise[:768].tobytes())
    for name in ("palette.png", "palette.bmp", "palette.tif", "palettes/0.png", "palettes/1.png"):
        palette.save(folder / name)

    stream = io.BytesIO()
    colour.save(stream, "PNG")
    png = stream.getvalue()
    (folder / "labelme.json").write_text(json.dumps({"imageData": base64.b64encode(png).decode()}))
    exif = Image.Exif()
    exif[0x0112] = 6
    chunk = b"eXIf" + exif.tobytes().removeprefix(b"Exif\0\0")
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    (folder / "late exif.png").write_bytes(png[:-12] + framed + png[-12:])


def write_large_volumes(folder: Path, noise: NDArray[np.uint8]) -> None:
    def write_nrrd(name: str, depth: int, fields: str, data: bytes) -> None:
        header = f"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 256 256 {depth}\n{fields}\n\n"
        (folder / name).write_bytes(header.encode() + data)

    volume = noise.reshape(-1, 256, 256)
    write_nrrd("text.nrrd", 8, "encoding: text", " ".join(map(str, volume[:8].flat)).encode())
    write_nrrd("hex.nrrd", 8, "encoding: hex", volume[:8].tobytes().hex().encode())
    mostly_empty = noise.tobytes() + bytes(32 << 20)
    write_nrrd("no length.nrrd", 524, "encoding: bzip2", bz2.compress(mostly_empty))
    cropped = "Segment0_ID:=a\nSegmentation_ReferenceImageExtentOffset:=3 2 1"
    write_nrrd("cropped.seg.nrrd", 12, f"encoding: raw\n{cropped}", (volume % 2).tobytes())
    nifti_of(noise[: 1 << 17].reshape(128, 128, 8).astype(np.int64)).to_filename(
        folder / "wide labels.nii"
    )
    tifffile.imwrite(folder / "wide labels.tif", volume[:2].astype(np.int64))

    blocks = "".join(f'<TiffData FirstZ="{z}" IFD="{5 - z}"/>' for z in range(6))
    pixels = f'<Pixels DimensionOrder="XYZCT" SizeC="1" SizeT="1" SizeZ="6">{blocks}</Pixels>'
    tifffile.imwrite(
        folder / "backwards.ome.tif",
        noise.reshape(6, 256, -1),
        description=f"<OME><Image>{pixels}</Image></OME>",
        metadata=None,
    )


def write_large_files(folder: Path) -> None:
    """Of noise, and so much larger than their headers that the bytes read can be counted."""
    noise = np.random.default_rng(1).integers(0, 256, 3 << 18, np.uint8)
    write_large_pictures(folder, noise)
    write_large_volumes(folder, noise)


def write_files(folder: Path) -> None:
    write_large_files(folder.parent / "large")
    write_nifti(folder)
    write_pictures(folder)
    write_microscopy(folder)
