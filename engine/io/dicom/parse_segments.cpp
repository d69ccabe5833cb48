#include "engine/io/dicom/attributes.h"
#include "kernels/runtime/error.h"

#include <dcmtk/dcmiod/cielabutil.h>

#include <map>

namespace voxcaliper::io {

namespace {

bool describesBackground(DcmItem& segment) {
    std::string name = textOf(segment, DCM_SegmentLabel);
    std::ranges::transform(name, name.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    return name == "background" ||
           std::ranges::any_of(
               itemsOf(segment, DCM_SegmentedPropertyTypeCodeSequence),
               [](DcmItem* code) { return textOf(*code, DCM_CodeValue) == "125040"; });
}

void parseSource(const FrameScope& scope, DicomFrame& frame) {
    for (DcmItem* derivation : scope.items(DCM_DerivationImageSequence)) {
        if (const auto sources = itemsOf(*derivation, DCM_SourceImageSequence); !sources.empty()) {
            frame.sourceUid = textOf(*sources.front(), DCM_ReferencedSOPInstanceUID);
            frame.sourceFrame = std::clamp<int>(
                wholeNumberOf(*sources.front(), DCM_ReferencedFrameNumber), 0, maxAxisLength);
            return;
        }
    }
}

void parseContours(DcmItem& drawn, DicomSegment& segment) {
    if (const auto colour = numbersOf(drawn, DCM_ROIDisplayColor); colour.size() == 3) {
        segment.colour = {colour[0] / 255, colour[1] / 255, colour[2] / 255};
    }
    for (DcmItem* item : itemsOf(drawn, DCM_ContourSequence)) {
        const std::string type = textOf(*item, DCM_ContourGeometricType);
        if (!type.starts_with("CLOSED") || !item->tagExistsWithValue(DCM_ContourData)) {
            ++segment.openContours;
            continue;
        }
        segment.isExclusive |= type == "CLOSEDPLANAR_XOR";
        const std::vector<double> numbers = numbersOf(*item, DCM_ContourData);
        if (numbers.empty() || numbers.size() % 3 != 0) {
            throw Error("A contour of \"" + segment.name + "\" is damaged.");
        }
        Contour& contour = segment.contours.emplace_back();
        for (std::size_t i = 0; i < numbers.size(); i += 3) {
            contour.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
        }
    }
}

} // namespace

void parseSegments(const std::vector<FrameScope>& scopes, DicomHeader& header) {
    DcmItem& file = scopes.front().file;
    for (DcmItem* item : itemsOf(file, DCM_SegmentSequence)) {
        DicomSegment segment{.number = wholeNumberOf(*item, DCM_SegmentNumber),
                             .name = textOf(*item, DCM_SegmentLabel),
                             .isBackground = describesBackground(*item)};
        if (const auto lab = numbersOf(*item, DCM_RecommendedDisplayCIELabValue); lab.size() == 3) {
            std::vector<double>& rgb = segment.colour = {0, 0, 0};
            IODCIELabUtil::dicomLab2RGB(rgb[0], rgb[1], rgb[2], lab[0], lab[1], lab[2]);
        }
        header.segments.push_back(segment);
    }
    if (header.segments.empty()) {
        return;
    }
    const std::string type = textOf(file, DCM_SegmentationType);
    if (type == "HEIGHTMAP") {
        header.refusal = "It is a height map of surfaces, which encloses no voxels; export it as a "
                         "binary segmentation or a label map.";
    }
    header.fullFraction =
        type == "BINARY" || type == "LABELMAP"
            ? 0
            : numberOf(file, DCM_MaximumFractionalValue, type == "FRACTIONAL" ? 255 : 0);
    for (std::size_t i = 0; i < scopes.size(); ++i) {
        DicomFrame& frame = header.frames[i];
        const int only = header.segments.size() == 1 ? header.segments.front().number : -1;
        frame.segment = wholeNumberOf(
            scopes[i].holder(DCM_SegmentIdentificationSequence, DCM_ReferencedSegmentNumber),
            DCM_ReferencedSegmentNumber, header.storesEveryTile ? frame.segment : only);
        parseSource(scopes[i], frame);
    }
    const bool namesNone = std::ranges::min(header.frames, {}, &DicomFrame::segment).segment < 0;
    header.isLabelMap =
        type == "LABELMAP" || (namesNone && header.bits > 1 && header.fullFraction == 0);
    if (namesNone && !header.isLabelMap) {
        header.refusal =
            "Some of its frames do not say which segment they show; export the segmentation again.";
    }
}

void parseStructures(DcmItem& file, DicomHeader& header) {
    std::multimap<int, DcmItem*> drawn;
    for (DcmItem* item : itemsOf(file, DCM_ROIContourSequence)) {
        drawn.emplace(wholeNumberOf(*item, DCM_ReferencedROINumber), item);
    }
    for (DcmItem* item : itemsOf(file, DCM_StructureSetROISequence)) {
        DicomSegment segment{.number = wholeNumberOf(*item, DCM_ROINumber),
                             .name = textOf(*item, DCM_ROIName),
                             .frameUid = textOf(*item, DCM_ReferencedFrameOfReferenceUID)};
        for (auto [own, end] = drawn.equal_range(segment.number); own != end; ++own) {
            parseContours(*own->second, segment);
        }
        header.segments.push_back(std::move(segment));
    }
}

} // namespace voxcaliper::io
