#include "engine/io/dicom/writing.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/platform.h"

#include <dcmtk/dcmiod/cielabutil.h>

#include <fmt/format.h>

#include <set>

namespace voxcaliper::io::writing {

namespace {

void addCode(DcmItem& item, const DcmTagKey& sequence, const char* value, const char* scheme,
             const char* meaning) {
    DcmItem& code = addItem(item, sequence);
    set(code, DCM_CodeValue, value);
    set(code, DCM_CodingSchemeDesignator, scheme);
    set(code, DCM_CodeMeaning, meaning);
}

/// A name does not say what a segment is in any code, so all are plain tissue.
void describe(DcmItem& item, const Segment& segment, int number) {
    set(item, DCM_SegmentNumber, std::to_string(number));
    set(item, DCM_SegmentLabel, dicomNameOf(segment));
    set(item, DCM_SegmentAlgorithmType, "SEMIAUTOMATIC");
    set(item, DCM_SegmentAlgorithmName, "Voxcaliper");
    addCode(item, DCM_SegmentedPropertyCategoryCodeSequence, "85756007", "SCT", "Tissue");
    addCode(item, DCM_SegmentedPropertyTypeCodeSequence, "85756007", "SCT", "Tissue");
    Vec3 lab{};
    const auto [red, green, blue] = segment.colour;
    IODCIELabUtil::rgb2DicomLab(lab[0], lab[1], lab[2], red, green, blue);
    const auto part = [&](int i) { return std::lround(std::clamp(lab[i], 0.0, 65535.0)); };
    set(item, DCM_RecommendedDisplayCIELabValue,
        fmt::format("{}\\{}\\{}", part(0), part(1), part(2)));
}

void addLayout(DcmDataset& file, const Drawing& drawing) {
    const std::string organisation = newUid();
    set(addItem(file, DCM_DimensionOrganizationSequence), DCM_DimensionOrganizationUID,
        organisation);
    for (const auto& [tag, group] :
         {std::pair{DCM_ReferencedSegmentNumber, DCM_SegmentIdentificationSequence},
          {DCM_ImagePositionPatient, DCM_PlanePositionSequence}}) {
        DcmItem& dimension = addItem(file, DCM_DimensionIndexSequence);
        set(dimension, DCM_DimensionOrganizationUID, organisation);
        dimension.putAndInsertTagKey(DCM_DimensionIndexPointer, tag);
        dimension.putAndInsertTagKey(DCM_FunctionalGroupPointer, group);
    }
    const DicomFrame& frame = drawing.slices.front().frame;
    DcmItem& shared = addItem(file, DCM_SharedFunctionalGroupsSequence);
    setDecimals(addItem(shared, DCM_PlaneOrientationSequence), DCM_ImageOrientationPatient,
                std::array{frame.across[0], frame.across[1], frame.across[2], frame.down[0],
                           frame.down[1], frame.down[2]});
    DcmItem& measures = addItem(shared, DCM_PixelMeasuresSequence);
    setDecimals(measures, DCM_PixelSpacing, std::array{frame.spacing[1], frame.spacing[0]});
    setDecimals(measures, DCM_SliceThickness, std::array{drawing.thickness()});
    if (drawing.step() > 0) {
        setDecimals(measures, DCM_SpacingBetweenSlices, std::array{drawing.step()});
    }
}

void addSources(DcmDataset& file, const Drawing& drawing) {
    DcmItem& series = addItem(file, DCM_ReferencedSeriesSequence);
    set(series, DCM_SeriesInstanceUID, textOf(*drawing.scan, DCM_SeriesInstanceUID));
    for (std::set<std::string> listed; const ScanSlice& slice : drawing.slices) {
        if (listed.insert(slice.instanceUid).second) {
            addReference(addItem(series, DCM_ReferencedInstanceSequence), slice, false);
        }
    }
}

void addSource(DcmItem& groups, const ScanSlice& slice) {
    DcmItem& derivation = addItem(groups, DCM_DerivationImageSequence);
    addCode(derivation, DCM_DerivationCodeSequence, "113076", "DCM", "Segmentation");
    DcmItem& source = addItem(derivation, DCM_SourceImageSequence);
    addReference(source, slice);
    set(source, DCM_SpatialLocationsPreserved, "YES");
    addCode(source, DCM_PurposeOfReferenceCodeSequence, "121322", "DCM",
            "Source image for image processing operation");
}

void addFrame(DcmItem& groups, const ScanSlice& slice, int segment, Index position) {
    set(addItem(groups, DCM_FrameContentSequence), DCM_DimensionIndexValues,
        fmt::format("{}\\{}", segment, position));
    setDecimals(addItem(groups, DCM_PlanePositionSequence), DCM_ImagePositionPatient,
                slice.frame.position);
    set(addItem(groups, DCM_SegmentIdentificationSequence), DCM_ReferencedSegmentNumber,
        std::to_string(segment));
}

} // namespace

void addSegmentation(DcmDataset& file, const Drawing& drawing) {
    std::set<std::size_t> used;
    Index frames = 0;
    for (const DrawnSegment& drawn : drawing.segments) {
        frames += std::ssize(drawn.pixels);
        std::ranges::copy(drawn.pixels | std::views::keys, std::inserter(used, used.end()));
    }
    const Index framePixels = drawing.width * drawing.height;
    const Index bytes = 2 * divideRoundingUp(frames * framePixels, 16);
    if (bytes >= Index{UINT32_MAX}) {
        throw Error("A SEG has a picture for each segment in each slice, and these are past its "
                    "limit of 4 GB. Export fewer segments.");
    }
    platform::requireMemory(2 * bytes);
    for (const auto& [tag, text] : std::initializer_list<std::pair<DcmTagKey, std::string>>{
             {DCM_ImageType, "DERIVED\\PRIMARY"},
             {DCM_SamplesPerPixel, "1"},
             {DCM_PhotometricInterpretation, "MONOCHROME2"},
             {DCM_Rows, std::to_string(drawing.height)},
             {DCM_Columns, std::to_string(drawing.width)},
             {DCM_NumberOfFrames, std::to_string(frames)},
             {DCM_BitsAllocated, "1"},
             {DCM_BitsStored, "1"},
             {DCM_HighBit, "0"},
             {DCM_PixelRepresentation, "0"},
             {DCM_LossyImageCompression,
              textOf(*drawing.scan, DCM_LossyImageCompression) == "01" ? "01" : "00"},
             {DCM_SegmentationType, "BINARY"},
             {DCM_SegmentsOverlap, drawing.mayOverlap ? "UNDEFINED" : "NO"},
             {DCM_ContentLabel, "SEGMENTATION"},
             {DCM_ContentDescription, ""},
             {DCM_ContentCreatorName, ""}}) {
        set(file, tag, text);
    }
    for (const DcmTagKey& tag : {DCM_LossyImageCompressionRatio, DCM_LossyImageCompressionMethod}) {
        drawing.scan->findAndInsertCopyOfElement(tag, &file);
    }
    addLayout(file, drawing);
    if (drawing.hasReferences) {
        addSources(file, drawing);
    }
    std::vector<std::uint8_t> bits(bytes);
    Index first = 0;
    for (int number = 1; const DrawnSegment& drawn : drawing.segments) {
        describe(addItem(file, DCM_SegmentSequence), drawn.segment, number);
        for (const auto& [place, runs] : drawn.pixels) {
            DcmItem& groups = addItem(file, DCM_PerFrameFunctionalGroupsSequence);
            if (drawing.hasReferences) {
                addSource(groups, drawing.slices[place]);
            }
            addFrame(groups, drawing.slices[place], number,
                     std::distance(used.begin(), used.find(place)) + 1);
            kernels::forEachSpan(runs, drawing.height, [&](Index x, Index top, Index end) {
                for (Index y = top; y < end; ++y) {
                    const Index bit = first + y * drawing.width + x;
                    bits[bit / 8] |= 1U << bit % 8;
                }
            });
            first += framePixels;
        }
        ++number;
    }
    if (file.putAndInsertUint8Array(DCM_PixelData, bits.data(), bits.size()).bad()) {
        throw Error("There is not enough memory for its pixels.");
    }
}

} // namespace voxcaliper::io::writing
