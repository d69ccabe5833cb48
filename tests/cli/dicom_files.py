"""Writes the DICOM files of the dicom_* tests, with pydicom."""

import nibabel
import numpy as np
import pydicom
from case import Case
from pydicom import uid

AXIAL = [1, 0, 0, 0, 1, 0]
FRAME = "2.25.100"
LABEL_MAP = "1.2.840.10008.5.1.4.1.1.66.7"


def item(**attributes):
    made = pydicom.Dataset()
    made.update({key: value for key, value in attributes.items() if value is not None})
    return made


def at(z, y=0, x=0, **groups):
    """The functional groups of one frame."""
    return item(PlanePositionSequence=[item(ImagePositionPatient=[x, y, z])], **groups)


def of_segment(number):
    return {"SegmentIdentificationSequence": [item(ReferencedSegmentNumber=number)]}


def drawn_on(instance, frame=None):
    source = item(ReferencedSOPInstanceUID=instance, ReferencedFrameNumber=frame)
    return {"DerivationImageSequence": [item(SourceImageSequence=[source])]}


def shared(orientation=AXIAL, **measures):
    groups = item(PixelMeasuresSequence=[item(**{"PixelSpacing": [1, 1], **measures})])
    if orientation:
        groups.PlaneOrientationSequence = [item(ImageOrientationPatient=orientation)]
    return [groups]


def picture(values=None, colours="MONOCHROME2", **attributes):
    """A secondary capture, unless the attributes say otherwise."""
    usual = {
        "SOPClassUID": uid.SecondaryCaptureImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": "2.25.1",
        "FrameOfReferenceUID": FRAME,
        "Modality": "OT",
    }
    image = item(**usual | attributes)
    image.file_meta = pydicom.FileMetaDataset()
    image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    if values is not None:
        image.set_pixel_data(values, colours, 8 * values.itemsize, generate_instance_uid=False)
    return image


def ct(values, z, y=0, **attributes):
    usual = {
        "SOPClassUID": uid.CTImageStorage,
        "Modality": "CT",
        "ImagePositionPatient": [0, round(float(y), 6), z],
        "ImageOrientationPatient": AXIAL,
        "PixelSpacing": [1, 1],
    }
    return picture(np.asarray(values, np.int16), **usual | attributes)


def segmentation(frames, groups, names=("a",), kind="BINARY", **attributes):
    """`names` are those of the segments from 1, or else by their numbers."""
    frames = np.asarray(frames, np.uint8)
    numbered = names.items() if isinstance(names, dict) else enumerate(names, 1)
    usual = {
        "SOPClassUID": LABEL_MAP if kind == "LABELMAP" else uid.SegmentationStorage,
        "SeriesInstanceUID": "2.25.2",
        "Modality": "SEG",
        "SegmentationType": kind,
        "SegmentSequence": [item(SegmentNumber=n, SegmentLabel=name) for n, name in numbered],
        "SharedFunctionalGroupsSequence": shared(SliceThickness=1, SpacingBetweenSlices=1),
        "PerFrameFunctionalGroupsSequence": groups,
    }
    image = picture(frames, **usual | attributes)
    image.NumberOfFrames = len(frames)
    if kind == "BINARY":
        image.BitsAllocated, image.BitsStored, image.HighBit = 1, 1, 0
        image.PixelData = pydicom.pixels.pack_bits(frames.ravel())
    return image


def encapsulate(image, syntax, fragments):
    image.file_meta.TransferSyntaxUID = syntax
    image.PixelData = pydicom.encaps.encapsulate(fragments)
    image["PixelData"].VR, image["PixelData"].is_undefined_length = "OB", True
    return image


def square(size, low, high):
    values = np.zeros((size, size), np.uint8)
    values[low:high, low:high] = 1
    return values


class DicomCase(Case):
    def save(self, name, image, implicit=False):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if implicit:
            image.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
        image.preamble = bytes(128)
        image.file_meta.MediaStorageSOPClassUID = image.SOPClassUID
        image.file_meta.MediaStorageSOPInstanceUID = image.SOPInstanceUID
        image.file_meta.FileMetaInformationGroupLength = 0
        # By its encoding, since pydicom does not know every transfer syntax.
        pydicom.dcmwrite(path, image, implicit_vr=implicit, little_endian=True, force_encoding=True)
        return name

    def scan(self, name, heights, size=16, tilt=0, **attributes):
        """A CT of zeros, whose instance UIDs are 2.25.1000 and up."""
        for i, z in enumerate(heights):
            image = ct(np.zeros((size, size)), z, tilt * z, **attributes)
            image.SOPInstanceUID = f"2.25.{1000 + i}"
            self.save(f"{name}/{i:03}.dcm", image)
        return name

    def voxels(self, *words):
        """As z, y and x."""
        self.cli("convert", *words, "-o", "out.nii")
        values = np.asarray(nibabel.load(self.folder / "out.nii", mmap=False).dataobj)
        (self.folder / "out.nii").unlink()
        return np.atleast_3d(values).T

    def assert_voxels(self, wanted, *words):
        wanted = np.asarray(wanted)
        np.testing.assert_array_equal(self.voxels(*words), wanted.reshape(-1, *wanted.shape[-2:]))

    def counts(self, *words):
        return {each["name"]: each["voxels"] for each in self.cli("info", *words)["segments"]}

    def volume(self, *words):
        return self.cli("distance", *words, "-o", "out.nrrd")["volume"]
