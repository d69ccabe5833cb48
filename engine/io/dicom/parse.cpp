#include "engine/io/dicom/attributes.h"
#include "engine/io/readers.h"
#include "kernels/runtime/child_process.h"

#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcistrmf.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <fmt/format.h>

#include <fstream>

namespace voxcaliper::io {

namespace {

constexpr bool inSequencesToo = true;

/// Null where there is none.
DcmElement* pixelElementOf(DcmItem& file) {
    for (const DcmTagKey& tag : {DCM_PixelData, DCM_FloatPixelData, DCM_DoubleFloatPixelData}) {
        if (DcmElement* pixels = nullptr; file.findAndGetElement(tag, pixels).good()) {
            return pixels;
        }
    }
    return nullptr;
}

bool holdsAllPixels(DcmItem& file, const DicomHeader& header) {
    const DcmElement* pixels = pixelElementOf(file);
    const bool isSubsampled = textOf(file, DCM_PhotometricInterpretation).ends_with("422");
    const Index bytes = header.pixelCount() * (isSubsampled ? 2 : header.samples) * header.bits / 8;
    return header.hasUncheckedFragments || pixels->getLengthField() == DCM_UndefinedLength ||
           std::cmp_greater_equal(pixels->getLengthField(), bytes);
}

/// Loads a compressed file up to its pixels, where it ends with the mark that closes them. Walking
/// many small fragments would read nearly all of it. The pixel data is left empty. False for any
/// other file.
bool loadUpToFragments(const std::filesystem::path& path, DcmFileFormat& format) {
    constexpr std::string_view endMark{"\xfe\xff\xdd\xe0\0\0\0\0", 8};
    std::string end(endMark.size(), ' ');
    std::ifstream(path, std::ios::binary)
        .seekg(-std::ssize(end), std::ios::end)
        .read(end.data(), std::ssize(end));
    DcmMetaInfo meta;
    if (end != endMark || meta.loadFile(path.c_str()).bad() ||
        !DcmXfer(textOf(meta, DCM_TransferSyntaxUID).c_str()).usesEncapsulatedFormat()) {
        return false;
    }
    DcmInputFileStream stream(path.c_str());
    format.transferInit();
    const OFCondition status =
        format.readUntilTag(stream, EXS_Unknown, EGL_noChange, DCM_MaxReadLength, DCM_PixelData);
    format.transferEnd();
    return status.good() && !stream.eos() &&
           format.getDataset()->putAndInsertUint8Array(DCM_PixelData, nullptr, 0).good();
}

void parseEncoding(DcmDataset& file, DicomHeader& header) {
    const DcmXfer syntax(file.getOriginalXfer());
    const bool isFrameByFrame = syntax == EXS_DeflatedImageFrameCompression ||
                                syntax == EXS_EncapsulatedUncompressedLittleEndianExplicit;
    header.hasPlainPixels =
        isFrameByFrame || !file.tagExists(DCM_PixelData) ||
        (header.bits == 1 && (syntax.usesNativeFormat() || syntax == EXS_RLELossless));
    const std::string colours = textOf(file, DCM_PhotometricInterpretation);
    header.hasPalette = colours == "PALETTE COLOR" && !header.isLabelMap;
    const bool needsConverting =
        colours.starts_with("YBR") || header.hasPalette ||
        (header.samples > 1 && numberOf(file, DCM_PlanarConfiguration) == 1);
    // A compressed stream may have another depth or sign than the tags say.
    const int stored = wholeNumberOf(file, DCM_BitsStored);
    const bool isGrey = colours.starts_with("MONOCHROME") && header.samples == 1;
    if (syntax.usesNativeFormat() && !header.hasPlainPixels &&
        (isGrey || (colours == "RGB" && header.samples == 3)) &&
        (header.bits == 16 ? stored > 8 && stored <= 16
                           : (header.bits == 8 || header.bits == 32) && stored == header.bits)) {
        header.certainBits = stored;
        header.isSigned = numberOf(file, DCM_PixelRepresentation) == 1;
    }
    const std::string_view media = syntax.getMIMEType();
    if (media.starts_with("video/") || media.ends_with("jxl") ||
        (isFrameByFrame && needsConverting)) {
        header.refusal = fmt::format("Its pixels are compressed as \"{}\", which is not supported; "
                                     "export it uncompressed.",
                                     syntax.getXferName());
    }
}

void parsePicture(DcmDataset& file, DicomHeader& header) {
    int count = wholeNumberOf(file, DCM_NumberOfFrames, 1);
    checkSize({header.width, header.height, std::min(count, 1)});
    if (std::max(numberOf(file, DCM_TotalPixelMatrixColumns),
                 numberOf(file, DCM_TotalPixelMatrixRows)) > maxAxisLength) {
        header.refusal = "This level of the slide is past the limit of 65,536 pixels an axis; open "
                         "its folder, and choose a coarser level (--series).";
        count = 1;
    }
    const std::vector<DcmItem*> shared = itemsOf(file, DCM_SharedFunctionalGroupsSequence);
    const std::vector<DcmItem*> own = itemsOf(file, DCM_PerFrameFunctionalGroupsSequence);
    std::vector<FrameScope> scopes;
    scopes.reserve(count);
    for (int i = 0; i < count; ++i) {
        scopes.push_back({i < std::ssize(own) ? own[i] : nullptr,
                          shared.empty() ? nullptr : shared.front(), file});
    }
    for (const auto parse : {parseFrames, parseTiles, parsePixelSize, parseValues, parseSegments}) {
        parse(scopes, header);
    }
    parseEncoding(file, header);
    // Siemens and United Imaging lay their slices side by side, and place them in private tags.
    const std::string type = '\\' + textOf(file, DCM_ImageType) + '\\';
    if (type.find("\\MOSAIC\\") != std::string::npos ||
        type.find("\\VFRAME\\") != std::string::npos) {
        header.refusal = "It is a mosaic of slices; convert it to NIfTI first, with dcm2niix.";
    }
}

/// The tag of its last attribute, which is 0 for a file of zeros.
DcmTagKey lastTagOf(DcmItem& file) {
    return file.card() > 0 ? file.getElement(file.card() - 1)->getTag().getTagKey()
                           : DcmTagKey(0, 0);
}

/// With its series, unless the file may have ended within that attribute.
DicomHeader damagedHeader(DcmDataset& file, const std::string& cause) {
    const bool goesOn = lastTagOf(file) > DCM_SeriesInstanceUID;
    return {.kind = DicomHeader::Damaged,
            .refusal = cause,
            .seriesUid = goesOn ? textOf(file, DCM_SeriesInstanceUID) : ""};
}

DicomHeader identityOf(DcmItem& file) {
    DicomHeader header{.instanceUid = textOf(file, DCM_SOPInstanceUID),
                       .seriesUid = textOf(file, DCM_SeriesInstanceUID),
                       .frameUid = textOf(file, DCM_FrameOfReferenceUID, inSequencesToo),
                       .concatenationUid = textOf(file, DCM_ConcatenationUID),
                       .concatenatedFiles = wholeNumberOf(file, DCM_InConcatenationTotalNumber),
                       .description = textOf(file, DCM_SeriesDescription),
                       .modality = textOf(file, DCM_Modality),
                       .width = wholeNumberOf(file, DCM_Columns),
                       .height = wholeNumberOf(file, DCM_Rows),
                       .samples = std::clamp(wholeNumberOf(file, DCM_SamplesPerPixel, 1), 1, 4),
                       .bits = std::clamp(wholeNumberOf(file, DCM_BitsAllocated, 16), 1, 64),
                       .isShownInverted =
                           textOf(file, DCM_PhotometricInterpretation) == "MONOCHROME1"};
    for (const DcmTagKey& tag :
         {DCM_ReferencedSeriesSequence, DCM_ReferencedFrameOfReferenceSequence}) {
        if (const auto items = itemsOf(file, tag); !items.empty()) {
            header.referencedSeriesUid =
                textOf(*items.front(), DCM_SeriesInstanceUID, inSequencesToo);
        }
    }
    return header;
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
    const bool skipsFragments = loadUpToFragments(path, format);
    const bool isWhole = skipsFragments || format.loadFile(path.c_str()).good();
    if (!isWhole && format
                        .loadFileUntilTag(path.c_str(), EXS_Unknown, EGL_noChange,
                                          DCM_MaxReadLength, ERM_autoDetect, DCM_FloatPixelData)
                        .bad()) {
        return damagedHeader(*format.getDataset(), "It is not a valid DICOM file.");
    }
    DcmDataset& file = *format.getDataset();
    if (file.tagExistsWithValue(DCM_SpecificCharacterSet)) {
        file.convertToUTF8();
    }
    DicomHeader header = identityOf(file);
    std::string sopClass = textOf(file, DCM_SOPClassUID);
    if (sopClass.empty()) {
        sopClass = textOf(*format.getMetaInfo(), DCM_MediaStorageSOPClassUID);
    }
    if (sopClass == UID_RTStructureSetStorage) {
        header.kind = DicomHeader::StructureSet;
        header.isCutOff = !isWhole || !file.tagExists(DCM_ROIContourSequence);
        if (withContours) {
            parseStructures(file, header);
        }
    } else if (file.tagExists(DCM_Rows) && !file.tagExists(DCM_SpectroscopyData)) {
        if (file.tagExists(DCM_PixelDataProviderURL)) {
            return {.refusal = "It holds no pixels, only their address on a server; export it "
                               "again with its pixel data."};
        }
        if (isWhole && pixelElementOf(file) == nullptr) {
            return damagedHeader(file, damagedData().what());
        }
        parsePicture(file, header);
        header.kind = header.segments.empty() ? DicomHeader::Picture : DicomHeader::Segmentation;
        header.hasUncheckedFragments = skipsFragments;
        header.isCutOff = !isWhole || !holdsAllPixels(file, header);
    } else if (!file.tagExists(DCM_Rows) && (!isWhole || lastTagOf(file).getGroup() == 0 ||
                                             dcmIsImageStorageSOPClassUID(sopClass.c_str()))) {
        return damagedHeader(file, damagedData().what());
    }
    return header;
}

} // namespace voxcaliper::io
