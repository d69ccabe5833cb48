#include "engine/data/label_runs.h"
#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/io/dicom/series.h"
#include "engine/io/dicom/writing.h"
#include "engine/io/dicom_segments.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"

#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <dcmtk/dcmdata/dcvrda.h>
#include <dcmtk/dcmdata/dcvrtm.h>

#include "engine/data/hash.h"
#include <fmt/format.h>

namespace voxcaliper::io {

namespace writing {
namespace {

std::unique_ptr<DcmDataset> attributesOf(const std::filesystem::path& path) {
    DcmFileFormat format;
    if (format
            .loadFileUntilTag(path.c_str(), EXS_Unknown, EGL_noChange, DCM_MaxReadLength,
                              ERM_autoDetect, DCM_FloatPixelData)
            .bad()) {
        throw Error("A file of the scan cannot be read any more. Open the scan again.");
    }
    return std::unique_ptr<DcmDataset>(format.getAndRemoveDataset());
}

/// The decoder has parsed these files without crashing, so this process may.
Drawing drawingOn(const ScanFiles& scan, const Device& device) {
    Drawing drawing;
    Slices all;
    for (const std::filesystem::path& path : scan.paths) {
        device.checkpoint(0);
        const auto file = std::make_shared<const DicomFile>(path, parseDicom(path, false));
        const DicomHeader& header = file->header;
        const auto isPlaced = [](const DicomFrame& frame) {
            return frame.isPlaced && frame.spacing[0] > 0;
        };
        if (header.kind != DicomHeader::Picture || header.isTiled() ||
            !std::ranges::all_of(header.frames, isPlaced)) {
            throw Error(
                "It needs a scan whose slices have a position in the patient, such as a CT, "
                "MR or PET. Save the labels as .seg.nrrd instead.");
        }
        drawing.width = header.width;
        drawing.height = header.height;
        for (int frame = 0; frame < std::ssize(header.frames); ++frame) {
            all.push_back({file, frame});
        }
    }
    std::map<const DicomFile*, ScanSlice> identities;
    for (const Slices& times : byPosition(all)) {
        const DicomSlice& slice = times.at(std::min<std::size_t>(scan.time, times.size() - 1));
        const auto [identity, isNew] = identities.try_emplace(slice.file.get());
        if (isNew) {
            drawing.scan = attributesOf(slice.file->path);
            identity->second = {{},
                                textOf(*drawing.scan, DCM_SOPClassUID),
                                textOf(*drawing.scan, DCM_SOPInstanceUID)};
        }
        drawing.slices.push_back({slice.frame(), identity->second.sopClass,
                                  identity->second.instanceUid,
                                  slice.file->header.frames.size() > 1 ? slice.index + 1 : 0});
    }
    if (textOf(*drawing.scan, DCM_FrameOfReferenceUID).empty()) {
        throw Error("The scan has no Frame of Reference UID, so nothing can be placed in it. Save "
                    "the labels as .seg.nrrd instead.");
    }
    const auto isNamed = [](const ScanSlice& slice) {
        return !slice.sopClass.empty() && !slice.instanceUid.empty();
    };
    drawing.hasReferences = std::ranges::all_of(drawing.slices, isNamed) &&
                            !textOf(*drawing.scan, DCM_SeriesInstanceUID).empty() &&
                            !textOf(*drawing.scan, DCM_StudyInstanceUID).empty();
    if (drawing.scan->tagExistsWithValue(DCM_SpecificCharacterSet)) {
        drawing.scan->convertToUTF8();
    }
    return drawing;
}

std::map<Index, kernels::Runs> labelsOn(const Drawing& drawing, const ScanSlice& slice,
                                        const Geometry& grid, const Pixels& labels) {
    const double perMm = 1 / millimetresPer(grid.unit).value_or(1);
    const Vec3 first = grid.indexOf(slice.positionOf(0, 0) * perMm);
    const Vec3 across = grid.indexOf(slice.positionOf(1, 0) * perMm) - first;
    const Vec3 down = grid.indexOf(slice.positionOf(0, 1) * perMm) - first;
    return visitPixels(labels, [&](const auto* values) {
        return runsByLabel(drawing.width, drawing.height, [&](Index x, Index y) {
            const Vec3 at = first + across * static_cast<double>(x) + down * static_cast<double>(y);
            Voxel voxel{};
            for (int axis = 0; axis < 3; ++axis) {
                voxel[axis] = std::llround(at[axis]);
                if (voxel[axis] < 0 || voxel[axis] >= grid.size[axis]) {
                    return Index{0};
                }
            }
            return static_cast<Index>(values[linearIndex(grid.size, voxel)]);
        });
    });
}

/// Returns a notice for the segments that the scan's pixels do not hold as they are.
std::vector<std::string> draw(Drawing& drawing, const Image& labels, const Device& device) {
    const std::vector<Region> regions = regionsOf(labels, device.share(0, 0));
    std::map<std::pair<int, Index>, std::map<std::size_t, kernels::Runs>> found;
    for (std::size_t place = 0; place < drawing.slices.size(); ++place) {
        device.checkpoint(static_cast<double>(place) / static_cast<double>(drawing.slices.size()));
        for (int layer = 0; layer < std::ssize(labels.channels); ++layer) {
            for (auto& [label, runs] : labelsOn(drawing, drawing.slices[place], labels.geometry,
                                                labels.channels[layer]->pixels(Device()))) {
                found[{layer, label}][place] = std::move(runs);
            }
        }
    }
    const auto [across, down] = drawing.slices[0].frame.spacing;
    const Geometry& grid = labels.geometry;
    const double perPixel = across * down * drawing.step() / grid.voxelVolume() /
                            std::pow(millimetresPer(grid.unit).value_or(1), 3);
    std::vector<std::string> changed;
    for (const Region& region : regions) {
        DrawnSegment drawn{region.segment, found[{region.segment.layer, region.segment.label}]};
        double pixels = 0;
        for (const kernels::Runs& runs : drawn.pixels | std::views::values) {
            pixels += static_cast<double>(kernels::areaOf(runs));
        }
        const auto voxels = static_cast<double>(region.voxels);
        if ((perPixel > 0 || pixels == 0) && std::abs(pixels * perPixel - voxels) > 0.02 * voxels) {
            changed.push_back(nameOf(region.segment));
        }
        if (pixels > 0) {
            drawing.segments.push_back(std::move(drawn));
        }
    }
    if (drawing.segments.empty() || drawing.segments.size() > UINT16_MAX) {
        throw Error(drawing.segments.empty() ? "No label lies within the scan."
                                             : "DICOM holds at most 65,535 segments.");
    }
    drawing.mayOverlap = labels.channels.size() > 1;
    if (changed.empty()) {
        return {};
    }
    return {fmt::format(
        "On the scan's own slices, the volume of {} of the segments changes by over "
        "2 %, such as that of \"{}\". They are finer than its voxels, or reach beyond it.",
        changed.size(), changed.front())};
}

void addIdentity(DcmDataset& file, const Drawing& drawing, bool isSegmentation) {
    for (const DcmTagKey& tag : {DCM_PatientName, DCM_PatientID, DCM_PatientBirthDate,
                                 DCM_PatientSex, DCM_StudyInstanceUID, DCM_StudyDate, DCM_StudyTime,
                                 DCM_ReferringPhysicianName, DCM_StudyID, DCM_AccessionNumber,
                                 DCM_FrameOfReferenceUID, DCM_PositionReferenceIndicator}) {
        set(file, tag, textOf(*drawing.scan, tag));
    }
    for (const DcmTagKey& tag :
         {DCM_IssuerOfPatientID, DCM_StudyDescription, DCM_PatientIdentityRemoved,
          DCM_DeidentificationMethod, DCM_DeidentificationMethodCodeSequence}) {
        drawing.scan->findAndInsertCopyOfElement(tag, &file);
    }
    if (textOf(file, DCM_StudyInstanceUID).empty()) {
        // All that is drawn on one scan is then filed together.
        const std::string frame = textOf(file, DCM_FrameOfReferenceUID);
        set(file, DCM_StudyInstanceUID,
            frame.empty() ? newUid()
                          : "2.25." + std::to_string(std::stoull(sha256OfText(frame).substr(0, 16),
                                                                 nullptr, 16)));
    }
    OFString date;
    OFString time;
    DcmDate::getCurrentDate(date);
    DcmTime::getCurrentTime(time);
    set(file, isSegmentation ? DCM_ContentDate : DCM_StructureSetDate, date.c_str());
    set(file, isSegmentation ? DCM_ContentTime : DCM_StructureSetTime, time.c_str());
    set(file, DCM_SeriesDate, date.c_str());
    set(file, DCM_SeriesTime, time.c_str());
    set(file, DCM_SOPClassUID,
        isSegmentation ? UID_SegmentationStorage : UID_RTStructureSetStorage);
    set(file, DCM_Modality, isSegmentation ? "SEG" : "RTSTRUCT");
    set(file, DCM_SOPInstanceUID, newUid());
    set(file, DCM_SeriesInstanceUID, newUid());
    set(file, DCM_SeriesNumber, isSegmentation ? "300" : "301");
    set(file, DCM_SeriesDescription, "Voxcaliper segments, for research");
    set(file, DCM_InstanceNumber, "1");
    set(file, DCM_Manufacturer, "Voxcaliper");
    set(file, DCM_ManufacturerModelName, "Voxcaliper");
    set(file, DCM_DeviceSerialNumber, "0");
    set(file, DCM_SoftwareVersions, VOXCALIPER_VERSION);
}

} // namespace
} // namespace writing

std::vector<std::string> writeDicomSegments(const std::filesystem::path& path, const Image& labels,
                                            const ScanFiles& scan, DicomObject kind,
                                            const Device& device) {
    using namespace writing;
    static std::once_flag once;
    std::call_once(once, prepareDcmtk);
    const bool isSegmentation = kind == DicomObject::Segmentation;
    checkIsNoInput(path, scan.paths);
    std::vector<std::string> notices;
    replaceFile(path, ".dcm", [&](const std::filesystem::path& staging) {
        Drawing drawing = drawingOn(scan, device);
        notices = draw(drawing, asLabels(labels), device.share(0, 0.8));
        if (!drawing.hasReferences) {
            notices.emplace_back("The scan lacks the UIDs of its study, series or slices, as after "
                                 "some anonymisers. So the "
                                 "file is tied to it by its frame of reference alone, and a PACS "
                                 "may not show the two together.");
        }
        DcmFileFormat format;
        DcmDataset& file = *format.getDataset();
        addIdentity(file, drawing, isSegmentation);
        (isSegmentation ? addSegmentation : addStructureSet)(file, drawing);
        // Older planning systems know no UTF-8, and only implicit types allow long contours.
        if (file.containsExtendedCharacters()) {
            set(file, DCM_SpecificCharacterSet, "ISO_IR 192");
        }
        if (format
                .saveFile(staging.c_str(),
                          isSegmentation ? EXS_LittleEndianExplicit : EXS_LittleEndianImplicit,
                          EET_ExplicitLength)
                .bad()) {
            throw systemError();
        }
    });
    return notices;
}

} // namespace voxcaliper::io
