#include "engine/io/dicom/header.h"
#include "engine/io/readers.h"
#include "kernels/runtime/child_process.h"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcsequen.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <dcmtk/dcmiod/cielabutil.h>

#include <charconv>
#include <ranges>

namespace voxcaliper::io {

namespace {

constexpr bool inSequencesToo = true;

std::string textOf(DcmItem& item, const DcmTagKey& tag, bool isDeep = false) {
    OFString text;
    item.findAndGetOFStringArray(tag, text, isDeep);
    return {text.c_str()};
}

/// Whatever their value representation; empty where any is not a finite number.
std::vector<double> numbersOf(DcmItem& item, const DcmTagKey& tag) {
    // Asking a long decimal string for its values one by one takes quadratic time.
    const char* stored = nullptr;
    std::string text =
        item.findAndGetString(tag, stored).good() && stored ? stored : textOf(item, tag);
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '+'; });
    // Some programs write their locale's decimal mark.
    std::ranges::replace(text, ',', '.');
    std::vector<double> numbers;
    for (const auto word : std::views::split(std::string_view(text), '\\')) {
        const auto [end, status] =
            std::from_chars(word.begin(), word.end(), numbers.emplace_back());
        if (status != std::errc() || end != word.end() || !std::isfinite(numbers.back())) {
            return {};
        }
    }
    return numbers;
}

double numberOf(DcmItem& item, const DcmTagKey& tag, double otherwise = 0) {
    const std::vector<double> numbers = numbersOf(item, tag);
    return numbers.empty() ? otherwise : numbers.front();
}

int wholeNumberOf(DcmItem& item, const DcmTagKey& tag, int otherwise = 0) {
    return static_cast<int>(std::clamp(numberOf(item, tag, otherwise), -2e9, 2e9));
}

std::vector<DcmItem*> itemsOf(DcmItem& item, const DcmTagKey& tag) {
    std::vector<DcmItem*> items;
    DcmSequenceOfItems* sequence = nullptr;
    if (item.findAndGetSequence(tag, sequence).good() && sequence != nullptr) {
        for (DcmObject* next = nullptr; (next = sequence->nextInContainer(next)) != nullptr;) {
            items.push_back(dynamic_cast<DcmItem*>(next));
        }
    }
    return items;
}

/// Where one frame's attributes lie: in its own functional groups, the shared ones, or the file.
struct FrameScope {
    DcmItem* own;
    DcmItem* shared;
    DcmItem& file;

    std::vector<double> numbers(const DcmTagKey& group, const DcmTagKey& tag) const {
        for (DcmItem* groups : {own, shared}) {
            for (DcmItem* item : groups ? itemsOf(*groups, group) : std::vector<DcmItem*>()) {
                if (std::vector<double> found = numbersOf(*item, tag); !found.empty()) {
                    return found;
                }
            }
        }
        return numbersOf(file, tag);
    }
    double number(const DcmTagKey& group, const DcmTagKey& tag, double otherwise = 0) const {
        const std::vector<double> found = numbers(group, tag);
        return found.empty() ? otherwise : found.front();
    }
};

DicomFrame frameIn(const FrameScope& scope) {
    DicomFrame frame;
    const auto position = scope.numbers(DCM_PlanePositionSequence, DCM_ImagePositionPatient);
    const auto axes = scope.numbers(DCM_PlaneOrientationSequence, DCM_ImageOrientationPatient);
    if (position.size() == 3 && axes.size() == 6) {
        const Vec3 across{axes[0], axes[1], axes[2]};
        const Vec3 down{axes[3], axes[4], axes[5]};
        if (length(cross(across, down)) > 0.5) {
            frame = {true,
                     {position[0], position[1], position[2]},
                     across * (1 / length(across)),
                     down * (1 / length(down))};
        }
    }
    const auto spacing = scope.numbers(DCM_PixelMeasuresSequence, DCM_PixelSpacing);
    if (spacing.size() == 2 && std::ranges::min(spacing) > 0) {
        frame.spacing = {spacing[1], spacing[0]};
    }
    frame.slope = scope.number(DCM_PixelValueTransformationSequence, DCM_RescaleSlope,
                               numberOf(scope.file, DCM_DoseGridScaling, 1));
    frame.slope = frame.slope == 0 ? 1 : frame.slope;
    frame.intercept = scope.number(DCM_PixelValueTransformationSequence, DCM_RescaleIntercept);
    frame.order = {scope.number(DCM_FrameContentSequence, DCM_TemporalPositionIndex,
                                numberOf(scope.file, DCM_TemporalPositionIdentifier)),
                   numberOf(scope.file, DCM_EchoNumbers),
                   numberOf(scope.file, DCM_AcquisitionNumber),
                   numberOf(scope.file, DCM_InstanceNumber)};
    frame.segment = static_cast<int>(
        std::clamp(scope.number(DCM_SegmentIdentificationSequence, DCM_ReferencedSegmentNumber),
                   0.0, 65535.0));
    return frame;
}

void parseFrames(DcmItem& file, DicomHeader& header) {
    const int count = wholeNumberOf(file, DCM_NumberOfFrames, 1);
    checkSize({header.width, header.height, count});
    const std::vector<DcmItem*> shared = itemsOf(file, DCM_SharedFunctionalGroupsSequence);
    const std::vector<DcmItem*> own = itemsOf(file, DCM_PerFrameFunctionalGroupsSequence);
    const auto scopeOf = [&](std::size_t i) {
        return FrameScope{i < own.size() ? own[i] : nullptr,
                          shared.empty() ? nullptr : shared.front(), file};
    };
    const FrameScope middle = scopeOf(count / 2);
    header.sliceStep = middle.number(DCM_PixelMeasuresSequence, DCM_SpacingBetweenSlices);
    header.thickness = middle.number(DCM_PixelMeasuresSequence, DCM_SliceThickness);
    header.window = {middle.number(DCM_FrameVOILUTSequence, DCM_WindowCenter),
                     middle.number(DCM_FrameVOILUTSequence, DCM_WindowWidth)};
    header.isFilm =
        count > 1 && (file.tagExists(DCM_FrameTime) || file.tagExists(DCM_FrameTimeVector));
    const std::vector<double> offsets = numbersOf(file, DCM_GridFrameOffsetVector);
    for (int i = 0; i < count; ++i) {
        DicomFrame& frame = header.frames.emplace_back(frameIn(scopeOf(i)));
        // Older files of several frames give the first one's position alone.
        if (own.empty() && count > 1 && !header.isFilm) {
            const bool hasOffsets = std::ssize(offsets) == count;
            const double offset = hasOffsets ? offsets[i] - offsets[0] : i * header.sliceStep;
            frame.position = frame.position + cross(frame.across, frame.down) * offset;
            frame.isPlaced = frame.isPlaced && (hasOffsets || header.sliceStep != 0);
        }
    }
    header.hasOnlyDetectorSpacing =
        header.frames[0].spacing[0] == 0 && file.tagExistsWithValue(DCM_ImagerPixelSpacing);
}

void parseSegments(DcmItem& file, DicomHeader& header) {
    header.fullFraction = numberOf(file, DCM_MaximumFractionalValue);
    for (DcmItem* item : itemsOf(file, DCM_SegmentSequence)) {
        DicomSegment segment{wholeNumberOf(*item, DCM_SegmentNumber),
                             textOf(*item, DCM_SegmentLabel)};
        if (const auto lab = numbersOf(*item, DCM_RecommendedDisplayCIELabValue); lab.size() == 3) {
            std::vector<double>& rgb = segment.colour = {0, 0, 0};
            IODCIELabUtil::dicomLab2RGB(rgb[0], rgb[1], rgb[2], lab[0], lab[1], lab[2]);
        }
        header.segments.push_back(segment);
    }
}

void parseContours(DcmItem& drawn, DicomSegment& segment) {
    if (const auto colour = numbersOf(drawn, DCM_ROIDisplayColor); colour.size() == 3) {
        segment.colour = {colour[0] / 255, colour[1] / 255, colour[2] / 255};
    }
    for (DcmItem* item : itemsOf(drawn, DCM_ContourSequence)) {
        if (!textOf(*item, DCM_ContourGeometricType).starts_with("CLOSED")) {
            ++segment.openContours;
            continue;
        }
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

void parseStructures(DcmItem& file, DicomHeader& header) {
    for (DcmItem* item : itemsOf(file, DCM_StructureSetROISequence)) {
        DicomSegment segment{wholeNumberOf(*item, DCM_ROINumber), textOf(*item, DCM_ROIName)};
        for (DcmItem* drawn : itemsOf(file, DCM_ROIContourSequence)) {
            if (wholeNumberOf(*drawn, DCM_ReferencedROINumber) == segment.number) {
                parseContours(*drawn, segment);
            }
        }
        header.segments.push_back(std::move(segment));
    }
}

bool holdsAllPixels(DcmDataset& file, const DicomHeader& header) {
    DcmElement* pixels = nullptr;
    if (file.findAndGetElement(DCM_PixelData, pixels).bad()) {
        return false;
    }
    const bool isSubsampled = textOf(file, DCM_PhotometricInterpretation).ends_with("422");
    return pixels->getLengthField() == DCM_UndefinedLength ||
           pixels->getLengthField() >= header.decodedBytes() * (isSubsampled ? 2 : 3) / 3;
}

} // namespace

void prepareDcmtk() {
    // Compiled in, because DCMTK would look for it where it was installed.
    platform::offerAsFile("DCMDICTPATH",
#include "dicom_dictionary.inc"
    );
    OFLog::configure(OFLogger::OFF_LOG_LEVEL);
    dcmStopParsingAfterElement.set(DCM_PixelData);
    dcmEnableUnknownVRConversion.set(OFTrue);
}

DicomHeader parseDicom(const std::filesystem::path& path, bool withContours) {
    DcmFileFormat format;
    const bool isWhole = format.loadFile(path.c_str()).good();
    if (!isWhole && format
                        .loadFileUntilTag(path.c_str(), EXS_Unknown, EGL_noChange,
                                          DCM_MaxReadLength, ERM_autoDetect, DCM_PixelData)
                        .bad()) {
        throw Error("It is not a valid DICOM file.");
    }
    DcmDataset& file = *format.getDataset();
    if (file.tagExistsWithValue(DCM_SpecificCharacterSet)) {
        file.convertToUTF8();
    }
    DicomHeader header{.instanceUid = textOf(file, DCM_SOPInstanceUID),
                       .seriesUid = textOf(file, DCM_SeriesInstanceUID),
                       .frameUid = textOf(file, DCM_FrameOfReferenceUID, inSequencesToo),
                       .description = textOf(file, DCM_SeriesDescription),
                       .modality = textOf(file, DCM_Modality),
                       .width = wholeNumberOf(file, DCM_Columns),
                       .height = wholeNumberOf(file, DCM_Rows),
                       .samples = std::clamp(wholeNumberOf(file, DCM_SamplesPerPixel, 1), 1, 4),
                       .bits = std::clamp(wholeNumberOf(file, DCM_BitsAllocated, 16), 1, 64),
                       .isShownInverted =
                           textOf(file, DCM_PhotometricInterpretation) == "MONOCHROME1",
                       .isMosaic = textOf(file, DCM_ImageType).ends_with("MOSAIC"),
                       .hasValueTable = !itemsOf(file, DCM_ModalityLUTSequence).empty()};
    for (const DcmTagKey& tag :
         {DCM_ReferencedSeriesSequence, DCM_ReferencedFrameOfReferenceSequence}) {
        if (const auto items = itemsOf(file, tag); !items.empty()) {
            header.referencedSeriesUid =
                textOf(*items.front(), DCM_SeriesInstanceUID, inSequencesToo);
        }
    }
    if (textOf(file, DCM_SOPClassUID) == UID_RTStructureSetStorage) {
        header.kind = DicomHeader::StructureSet;
        header.isCutOff = !isWhole || !file.tagExists(DCM_ROIContourSequence);
        if (withContours) {
            parseStructures(file, header);
        }
    } else if (file.tagExists(DCM_Rows) && !file.tagExists(DCM_SpectroscopyData) &&
               !file.tagExists(DCM_FloatPixelData)) {
        parseFrames(file, header);
        parseSegments(file, header);
        header.kind = header.segments.empty() ? DicomHeader::Picture : DicomHeader::Segmentation;
        header.isCutOff = !isWhole || !holdsAllPixels(file, header);
    } else if (!file.tagExists(DCM_Rows) &&
               (!isWhole ||
                dcmIsImageStorageSOPClassUID(
                    textOf(*format.getMetaInfo(), DCM_MediaStorageSOPClassUID).c_str()))) {
        throw damagedData();
    }
    return header;
}

DicomPixels readDicomBits(const std::filesystem::path& path) {
    DcmFileFormat format;
    const Uint8* bits = nullptr;
    unsigned long count = 0;
    if (format.loadFile(path.c_str()).bad() ||
        format.getDataset()->findAndGetUint8Array(DCM_PixelData, bits, &count).bad() ||
        bits == nullptr) {
        throw Error("Its single-bit pixel data is damaged, or compressed, which is not supported.");
    }
    return {.values = Device().upload(bits, static_cast<Index>(count)), .isPacked = true};
}

} // namespace voxcaliper::io
