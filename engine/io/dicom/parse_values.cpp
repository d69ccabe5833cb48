#include "engine/io/dicom/attributes.h"
#include "kernels/runtime/error.h"

#include <dcmtk/dcmdata/dcuid.h>

#include <map>

namespace voxcaliper::io {

namespace {

/// Attributes that hold a stored value are often written with the wrong sign.
double asStored(double value, DcmItem& file) {
    if (numberOf(file, DCM_PixelRepresentation) == 1) {
        return value >= 0x1p15 && value < 0x1p16 ? value - 0x1p16 : value;
    }
    return value < 0 ? value + 0x1p16 : value;
}

/// The usual spelling of one of the standard's terms or UCUM codes; other words stay as they are.
std::string unitNamed(const std::string& term) {
    static const std::map<std::string, std::string> spellings{{"US", ""},
                                                              {"1", ""},
                                                              {"NONE", ""},
                                                              {"RELATIVE", ""},
                                                              {"normalized", ""},
                                                              {"no units", ""},
                                                              {"[hnsf'U]", "HU"},
                                                              {"Hounsfield Unit", "HU"},
                                                              {"Houndsfield Unit", "HU"},
                                                              {"HU_MOD", "modified HU"},
                                                              {"OD", "OD/1000"},
                                                              {"MGML", "mg/ml"},
                                                              {"PCT", "%"},
                                                              {"GY", "Gy"},
                                                              {"BQML", "Bq/ml"},
                                                              {"GML", "g/ml"},
                                                              {"CNTS", "counts"},
                                                              {"CPS", "counts/s"},
                                                              {"PCNT", "%"},
                                                              {"1CM", "1/cm"},
                                                              {"CM2", "cm2"},
                                                              {"CM2ML", "cm2/ml"},
                                                              {"MLG", "ml/g"},
                                                              {"UMOLML", "umol/ml"},
                                                              {"MLMING", "ml/min/g"},
                                                              {"MLMINML", "ml/min/ml"},
                                                              {"MGMINML", "mg/min/ml"},
                                                              {"UMOLMINML", "umol/min/ml"}};
    const auto known = spellings.find(term);
    const bool isPlain =
        std::ranges::all_of(term, [](char letter) { return letter >= ' ' && letter <= '~'; });
    return known != spellings.end() ? known->second : isPlain ? term : "";
}

std::string rescaledUnit(const FrameScope& scope, const DicomHeader& header) {
    DcmItem& file = scope.file;
    if (header.modality == "PT" && file.tagExistsWithValue(DCM_Units)) {
        return unitNamed(textOf(file, DCM_Units));
    }
    const std::string type = scope.text(DCM_PixelValueTransformationSequence, DCM_RescaleType);
    const std::string imageType = textOf(file, DCM_ImageType);
    // A CT names its unit only where that is not HU, as an original slice's must be (PS3.3
    // C.8.2.1).
    const bool isOriginalSlice = imageType.starts_with("ORIGINAL") &&
                                 imageType.find("LOCALIZER") == std::string::npos &&
                                 textOf(file, DCM_MultienergyCTAcquisition) != "YES";
    const bool isScreenshot = textOf(file, DCM_SOPClassUID) == UID_SecondaryCaptureImageStorage &&
                              !file.tagExists(DCM_RescaleIntercept);
    if (header.modality == "CT" && !isScreenshot &&
        (type.empty() || (type == "US" && isOriginalSlice))) {
        return "HU";
    }
    return unitNamed(type);
}

ValueMapping modalityTable(DcmItem& item, DcmItem& file) {
    const std::vector<double> descriptor = numbersOf(item, DCM_LUTDescriptor);
    const Uint16* words = nullptr;
    unsigned long count = 0;
    if (descriptor.size() != 3 || item.findAndGetUint16Array(DCM_LUTData, words, &count).bad() ||
        count == 0) {
        throw Error("Its Modality LUT is damaged; copy or export the file again.");
    }
    // The length is unsigned, and 0 stands for 65,536.
    const auto entries =
        static_cast<std::size_t>(descriptor[0] > 0 ? descriptor[0] : descriptor[0] + 0x1p16);
    ValueRule rule{.firstInTable = asStored(descriptor[1], file)};
    if (descriptor[2] <= 8 && count < entries) {
        const auto* bytes = reinterpret_cast<const Uint8*>(words);
        rule.table.assign(bytes, bytes + std::min<std::size_t>(entries, 2 * count));
    } else {
        rule.table.assign(words, words + std::clamp<std::size_t>(entries, 1, count));
    }
    return {{rule}, unitNamed(textOf(item, DCM_ModalityLUTType))};
}

ValueMapping modalityMapping(const FrameScope& scope, const DicomHeader& header) {
    DcmItem& file = scope.file;
    if (const double scaling = numberOf(file, DCM_DoseGridScaling); scaling != 0) {
        return {{{.slope = scaling}}, unitNamed(textOf(file, DCM_DoseUnits))};
    }
    if (const std::vector<DcmItem*> tables = itemsOf(file, DCM_ModalityLUTSequence);
        !tables.empty() && tables.front()->tagExists(DCM_LUTData)) {
        return modalityTable(*tables.front(), file);
    }
    const double slope = scope.number(DCM_PixelValueTransformationSequence, DCM_RescaleSlope);
    const double intercept =
        scope.number(DCM_PixelValueTransformationSequence, DCM_RescaleIntercept);
    return {{{.slope = slope == 0 ? 1 : slope, .intercept = intercept}},
            rescaledUnit(scope, header)};
}

/// Items in the first one's unit are pieces of one mapping; those in others are alternatives.
ValueMapping realWorldMapping(const std::vector<DcmItem*>& items, DcmItem& file) {
    ValueMapping mapping;
    for (DcmItem* item : items) {
        const std::vector<DcmItem*> codes = itemsOf(*item, DCM_MeasurementUnitsCodeSequence);
        const std::string unit = codes.empty() ? "" : unitNamed(textOf(*codes[0], DCM_CodeValue));
        ValueRule rule{.slope = numberOf(*item, DCM_RealWorldValueSlope),
                       .intercept = numberOf(*item, DCM_RealWorldValueIntercept),
                       .table = numbersOf(*item, DCM_RealWorldValueLUTData)};
        const auto limit = [&](const DcmTagKey& whole, const DcmTagKey& real, double otherwise) {
            // Whole numbers cannot state the range of floats.
            const bool isWhole = file.tagExists(DCM_PixelData) && item->tagExistsWithValue(whole);
            return isWhole ? asStored(numberOf(*item, whole), file)
                           : numberOf(*item, real, otherwise);
        };
        const double first = limit(DCM_RealWorldValueFirstValueMapped,
                                   DCM_DoubleFloatRealWorldValueFirstValueMapped, rule.first);
        const double last = limit(DCM_RealWorldValueLastValueMapped,
                                  DCM_DoubleFloatRealWorldValueLastValueMapped, rule.last);
        if (first < last || (first == last && items.size() > 1)) {
            rule.first = first;
            rule.last = last;
        }
        rule.firstInTable = first;
        if ((rule.slope != 0 || !rule.table.empty()) &&
            (mapping.rules.empty() || unit == mapping.unit)) {
            mapping.unit = unit;
            mapping.rules.push_back(std::move(rule));
        }
    }
    return mapping;
}

/// A Real World Value Mapping, unless the rescale already leads to a unit. `window` follows it.
ValueMapping mappingOf(const FrameScope& scope, const DicomHeader& header,
                       std::array<double, 2>& window) {
    window = {scope.number(DCM_FrameVOILUTSequence, DCM_WindowCenter),
              scope.number(DCM_FrameVOILUTSequence, DCM_WindowWidth)};
    ValueMapping modality = modalityMapping(scope, header);
    ValueMapping real =
        realWorldMapping(scope.items(DCM_RealWorldValueMappingSequence), scope.file);
    const ValueRule& from = modality.rules.front();
    const bool isUnitStated =
        header.modality != "CT" || real.unit.empty() || real.unit == "HU" ||
        scope.text(DCM_PixelValueTransformationSequence, DCM_RescaleType) == "HU";
    const bool changesValues = from.slope != 1 || from.intercept != 0 || !from.table.empty();
    if (real.rules.empty() || (changesValues && isUnitStated && !modality.unit.empty())) {
        return modality;
    }
    const ValueRule& to = real.rules.front();
    const double scale = from.table.empty() && to.table.empty() ? to.slope / from.slope : 0;
    window = {(window[0] - from.intercept) * scale + to.intercept, window[1] * std::abs(scale)};
    return real;
}

std::vector<double> paddingOf(DcmItem& file) {
    for (const auto& [tag, limit] :
         {std::pair{DCM_PixelPaddingValue, DCM_PixelPaddingRangeLimit},
          {DCM_FloatPixelPaddingValue, DCM_FloatPixelPaddingRangeLimit},
          {DCM_DoubleFloatPixelPaddingValue, DCM_DoubleFloatPixelPaddingRangeLimit}}) {
        if (std::vector<double> range = numbersOf(file, tag); range.size() == 1) {
            range.push_back(numberOf(file, limit, range.front()));
            for (double& end : range) {
                end = tag == DCM_PixelPaddingValue ? asStored(end, file) : end;
            }
            std::ranges::sort(range);
            return range;
        }
    }
    return {};
}

} // namespace

void parseValues(const std::vector<FrameScope>& scopes, DicomHeader& header) {
    header.padding = paddingOf(scopes.front().file);
    // Frames that share their groups share a mapping, whose table may be long.
    std::map<std::array<std::vector<DcmItem*>, 2>, int> known;
    for (std::size_t i = 0; i < scopes.size(); ++i) {
        const auto [entry, isNew] =
            known.try_emplace({scopes[i].items(DCM_PixelValueTransformationSequence),
                               scopes[i].items(DCM_RealWorldValueMappingSequence)},
                              static_cast<int>(known.size()));
        if (isNew) {
            header.mappings.push_back(mappingOf(scopes[i], header, header.window));
        }
        DicomFrame& frame = header.frames[i];
        frame.mapping = entry->second;
        if (const std::string& unit = header.mappings[frame.mapping].unit; !unit.empty()) {
            frame.variant.push_back(unit);
        }
    }
    // The window is the middle frame's.
    mappingOf(scopes[scopes.size() / 2], header, header.window);
}

} // namespace voxcaliper::io
