"""DICOM series, segmentations and structure sets, written by pydicom."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import uid
from reference_files import RAMP
from skimage.measure import points_in_poly

AXIAL = [1, 0, 0, 0, 1, 0]


def dataset(**attributes: object) -> pydicom.Dataset:
    made = pydicom.Dataset()
    made.update(attributes)
    return made


def ct_slice(series: int, index: int, position: Sequence[float], **more: object) -> pydicom.Dataset:
    image = dataset(
        SOPClassUID=uid.CTImageStorage,
        SOPInstanceUID=f"2.25.{series}{index}",
        SeriesInstanceUID=f"2.25.{series}",
        SeriesDescription=f"<b>Scan {series}",
        Modality="CT",
        InstanceNumber=100 - index,
        ImagePositionPatient=[round(part, 6) for part in position],
        ImageOrientationPatient=AXIAL,
        PixelSpacing=[0.75, 0.5],
        WindowCenter=40,
        WindowWidth=400,
    )
    image.update(more)
    return image


def save(
    image: pydicom.Dataset, path: Path, values: NDArray[Any], kind: str = "MONOCHROME2"
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    image.set_pixel_data(values, kind, 8 * values.itemsize, generate_instance_uid=False)
    image.save_as(path, enforce_file_format=True)


def write_series(folder: Path, heights: Sequence[float], number: int = 1, **more: object) -> None:
    """Slices of the ramp, one of them with a rescale of its own, whose names and instance numbers
    run against their positions. The ramp rises by 50 a millimetre."""
    for index, height in enumerate(heights):
        slope = 0.5 if index == 2 else 1
        image = ct_slice(
            number, index, [-10, 20, height], RescaleSlope=slope, RescaleIntercept=-1024, **more
        )
        values = RAMP[0] + 50 * (height - heights[0])
        save(image, folder / f"{number}-{9 - index}", ((values + 1024) / slope).astype(np.uint16))
    (folder / "notes.txt").write_text("Not an image.")


def write_tilted(folder: Path) -> None:
    """A scan at a tilt of 25 degrees, of a field that is 1000 + 20y + 30z in LPS."""
    down = np.array([0, np.cos(np.radians(25)), -np.sin(np.radians(25))])
    for index in range(6):
        position = np.array([0, 0, 2.0 * index])
        rows = position + 0.75 * np.arange(16)[:, None] * down
        values = np.repeat((1000 + rows @ [0, 20, 30])[:, None], 4, axis=1)
        image = ct_slice(
            3, index, list(position), ImageOrientationPatient=[1, 0, 0, *down.round(8)]
        )
        values[-1, 0] = 30000 if index == 0 else values[-1, 0]  # Metal, which dwarfs the rest.
        save(image, folder / str(index), values.round().astype(np.uint16))


def write_repeats(folder: Path, count: int) -> None:
    """The first `count` images of two time points, of which the second is 1000 brighter."""
    for index in range(count):
        time, z = divmod(index, 4)
        image = ct_slice(4, index, [0, 0, 2 * z], AcquisitionNumber=time)
        save(image, folder / str(index), (RAMP[z] + 1000 * time).astype(np.uint16))


def frame_at(height: float, **groups: object) -> pydicom.Dataset:
    position = [dataset(ImagePositionPatient=[-10, 20, height])]
    return dataset(PlanePositionSequence=position, **groups)


def multi_frame(frames: list[pydicom.Dataset], **more: object) -> pydicom.Dataset:
    shared = dataset(
        PlaneOrientationSequence=[dataset(ImageOrientationPatient=AXIAL)],
        PixelMeasuresSequence=[dataset(PixelSpacing=[0.75, 0.5], SliceThickness=2)],
    )
    return dataset(
        SharedFunctionalGroupsSequence=[shared], PerFrameFunctionalGroupsSequence=frames, **more
    )


def write_enhanced(path: Path) -> None:
    order = [2, 0, 3, 1]
    frames = [
        frame_at(
            5 + 2 * z,
            PixelValueTransformationSequence=[dataset(RescaleSlope=1, RescaleIntercept=-10 * z)],
        )
        for z in order
    ]
    image = multi_frame(
        frames,
        SOPClassUID=uid.EnhancedCTImageStorage,
        SOPInstanceUID="2.25.50",
        SeriesInstanceUID="2.25.5",
    )
    save(image, path, np.stack([RAMP[z] + 10 * z for z in order]).astype(np.uint16))


def write_segmentation(path: Path) -> None:
    """On series 1: segment 1 is x < 3 in slices 0 and 2, and segment 7 is y = 1 in slice 2. Its
    frames of 30 bits do not end on bytes, and its text is Latin-1 in implicit types."""
    x, y = RAMP[0] % 10, RAMP[0] // 10
    parts = [(1, 5, x < 3), (1, 9, x < 3), (7, 9, y == 1)]
    frames = [
        frame_at(height, SegmentIdentificationSequence=[dataset(ReferencedSegmentNumber=number)])
        for number, height, _ in parts
    ]
    red = [34891, 53480, 50167]
    image = multi_frame(
        frames,
        SOPClassUID=uid.SegmentationStorage,
        SOPInstanceUID="2.25.60",
        SeriesInstanceUID="2.25.6",
        SpecificCharacterSet="ISO_IR 100",
        Modality="SEG",
        ReferencedSeriesSequence=[dataset(SeriesInstanceUID="2.25.1")],
        SegmentSequence=[
            dataset(
                SegmentNumber=1, SegmentLabel="Gef\u00e4\u00df", RecommendedDisplayCIELabValue=red
            ),
            dataset(SegmentNumber=7, SegmentLabel="=1+1"),
        ],
        Rows=5,
        Columns=6,
        NumberOfFrames=3,
        SamplesPerPixel=1,
        BitsAllocated=1,
    )
    image.add_new(
        "PixelData", "OB", pydicom.pixels.pack_bits(np.stack([p[2] for p in parts]).ravel())
    )
    image.save_as(path, implicit_vr=True, enforce_file_format=True)


def write_structures(folder: Path) -> None:
    """A star with a hole on a 40 x 30 x 3 scan and another beyond its end, and beside them the mask
    that scikit-image makes of them."""
    for z in range(3):
        save(ct_slice(7, z, [-10, 20, 2 * z]), folder / f"{z}.dcm", np.zeros((30, 40), np.uint16))
    angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    star = ([0.3, 31.1] + circle * np.tile([9.0, 5.0], 7)[:, None]).round(3)
    hole = ([0.3, 31.1] + circle * 2.7).round(3)
    centres = np.mgrid[:30, :40].reshape(2, -1).T[:, ::-1] * [0.5, 0.75] + [-10, 20]
    mask: NDArray[np.uint8] = np.zeros((6, 30, 40), np.uint8)
    mask[1].flat = points_in_poly(centres, star) ^ points_in_poly(centres, hole)
    mask[4].flat = points_in_poly(centres, star)
    (folder / "mask.raw").write_bytes(mask.tobytes())

    def contour(points: NDArray[Any], z: float, kind: str = "CLOSED_PLANAR") -> pydicom.Dataset:
        return dataset(
            ContourGeometricType=kind, ContourData=[part for x, y in points for part in (x, y, z)]
        )

    contours = [contour(star, 2), contour(hole, 2), contour(star, 8), contour(star[:1], 0, "POINT")]
    series = dataset(RTReferencedSeriesSequence=[dataset(SeriesInstanceUID="2.25.7")])
    dataset(
        SOPClassUID=uid.RTStructureSetStorage,
        SOPInstanceUID="2.25.80",
        SeriesInstanceUID="2.25.8",
        Modality="RTSTRUCT",
        ReferencedFrameOfReferenceSequence=[dataset(RTReferencedStudySequence=[series])],
        StructureSetROISequence=[dataset(ROINumber=1, ROIName="Star")],
        ROIContourSequence=[
            dataset(ReferencedROINumber=1, ROIDisplayColor=[0, 255, 51], ContourSequence=contours)
        ],
    ).save_as(folder / "structures.dcm", implicit_vr=True, enforce_file_format=True)


def write_odd_encodings(folder: Path) -> None:
    """Files that pydicom ships, and beside each the values that it reads."""
    for name in ("J2K_pixelrep_mismatch.dcm", "rtdose_expb.dcm", "rtdose_1frame.dcm"):
        path = Path(pydicom.__file__).parent / "data/test_files" / name
        (folder / name).mkdir(parents=True)
        image = pydicom.dcmread(shutil.copy(path, folder / name))
        values = image.pixel_array * float(image.get("DoseGridScaling", 1)) + float(
            image.get("RescaleIntercept", 0)
        )
        (folder / name / "values").write_bytes(values.astype(np.float32).tobytes())


def write_large_dicom(folder: Path) -> None:
    """Each folder has one file, with 2 MiB of stored values."""
    noise = np.random.default_rng(1).integers(0, 1 << 16, (1024, 1024), np.uint16)

    def frames(name: str, **more: object) -> pydicom.Dataset:
        (folder / name).mkdir(exist_ok=True)
        return ct_slice(2, 0, [0, 0, 0], Rows=1024, Columns=512, SamplesPerPixel=1, **more)

    tiles = frames(
        "compressed tiles dicom",
        SOPClassUID=uid.VLWholeSlideMicroscopyImageStorage,
        Modality="SM",
        DimensionOrganizationType="TILED_FULL",
        TotalPixelMatrixColumns=1024,
        TotalPixelMatrixRows=1024,
    )
    tiles.set_pixel_data(noise.reshape(-1, 64, 64), "MONOCHROME2", 16)
    tiles.compress(uid.RLELossless)
    tiles.save_as(folder / "compressed tiles dicom/0", enforce_file_format=True)

    real = frames("float dicom", BitsAllocated=32)
    real.FloatPixelData = noise[:512].astype(np.float32).tobytes()
    real.save_as(folder / "float dicom/0", implicit_vr=True, enforce_file_format=True)

    named = {"SegmentIdentificationSequence": [dataset(ReferencedSegmentNumber=1)]}
    segments = frames(
        "segments dicom",
        SOPClassUID=uid.SegmentationStorage,
        Modality="SEG",
        SegmentSequence=[dataset(SegmentNumber=1, SegmentLabel="a")],
        NumberOfFrames=32,
        BitsAllocated=1,
    )
    segments.update(multi_frame([frame_at(2 * z, **named) for z in range(32)]))
    segments.add_new("PixelData", "OB", b"\x01".center(2 << 20, b"\0"))
    segments.save_as(folder / "segments dicom/0", implicit_vr=True, enforce_file_format=True)


def write_dicom(folder: Path) -> None:
    write_large_dicom(folder.parent / "large")
    write_series(folder / "series", [5, 7, 9, 11])
    write_series(folder / "missing slice", [5, 7, 11])
    write_series(folder / "uneven", [5, 7, 9.5, 11.5, 15])
    write_series(folder / "two series/a", [5, 7, 9, 11])
    write_series(folder / "two series/b", [0, 3], number=2)
    write_series(folder / "first frame", [5, 7, 9, 11], FrameOfReferenceUID="2.25.71")
    write_series(folder / "second frame", [5, 7, 9, 11], FrameOfReferenceUID="2.25.72")
    write_tilted(folder / "tilted")
    for z in range(4):
        sheared = ct_slice(16, z, [0, z, 2 * z], SOPClassUID=uid.MRImageStorage, Modality="MR")
        save(sheared, folder / f"tilted mr/{z}", RAMP[z].astype(np.uint16))
        rescaled = ct_slice(17, z, [0, 0, 2 * z], RescaleSlope=1, RescaleIntercept=-1024)
        save(rescaled, folder / f"whole rescale/{z}", RAMP[z].astype(np.uint16) + 15000 * z)
    write_repeats(folder / "times", 8)
    write_repeats(folder / "repeated", 5)
    write_enhanced(folder / "enhanced.dcm")
    write_segmentation(folder / "segments.dcm")
    write_structures(folder / "structures")
    write_odd_encodings(folder / "odd")
    for index in range(4):
        image = ct_slice(9, index, [], InstanceNumber=index + 8, PixelSpacing=None)
        save(image, folder / f"unplaced/{9 - index}", RAMP[index].astype(np.uint16))
    save(
        ct_slice(10, 0, [0, 0, 0]),
        folder / "white is low.dcm",
        RAMP[0].astype(np.uint16),
        "MONOCHROME1",
    )

    for index, height in enumerate([0, 2, 4, 16]):
        values = RAMP[0].astype(np.uint16)
        save(
            ct_slice(13, index, [0, 0, height], PixelSpacing=None),
            folder / f"gaps in px/{index}",
            values,
        )
        save(
            ct_slice(14, index, [0, 0, height], PixelSpacing=[1, 1 + index // 3]),
            folder / f"zoomed/{index}",
            values,
        )
    save(
        ct_slice(15, 0, [0, 0, 0], ImageType=["ORIGINAL", "PRIMARY", "MOSAIC"]),
        folder / "mosaic.dcm",
        values,
    )

    compressed = ct_slice(11, 0, [0, 0, 0])
    compressed.set_pixel_data(np.tile(RAMP[0].astype(np.uint16), (9, 9)), "MONOCHROME2", 12)
    compressed.compress(uid.RLELossless, generate_instance_uid=False)
    compressed.save_as(folder / "compressed.dcm", enforce_file_format=True)
    # GDCM aborts on a picture of two samples.
    compressed.SamplesPerPixel = 2
    compressed.SeriesInstanceUID = "2.25.12"
    compressed.save_as(folder / "crashes.dcm")
