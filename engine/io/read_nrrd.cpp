#include "engine/io/nrrd_axes.h"
#include "engine/io/slicer_segments.h"
#include "engine/io/typed_text.h"
#include "engine/io/writers.h"

#include <fmt/format.h>

// The NRRD library reads the header. ITK's wrapper would drop the units, take time for space, and
// mirror some spaces.
namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

/// Frees text that the library allocated.
std::string ownedText(char* text) {
    const std::unique_ptr<char, void (*)(void*)> owner(text, std::free);
    return text == nullptr ? "" : text;
}

/// The library's innermost complaint, which is its last, as a clause; otherwise nothing.
std::string complaintIn(std::string_view failure) {
    constexpr std::size_t longest = 120;
    const std::size_t start = failure.find(": ", failure.rfind("[nrrd] "));
    if (start == std::string_view::npos) {
        return "";
    }
    const std::string_view clause = failure.substr(start, failure.find('\n', start) - start);
    const bool isPlain = std::ranges::all_of(clause, [](char c) { return c >= ' ' && c <= '~'; });
    return std::string(isPlain && clause.size() <= longest ? clause : "");
}

/// Empty where the data follows the header.
std::vector<fs::path> dataFilesOf(const NrrdIoState& state, const fs::path& folder) {
    std::vector<fs::path> files;
    for (const char* name : std::span(state.dataFN, state.dataFNArr->len)) {
        checkDataFile(files.emplace_back(folder / name));
    }
    const Index step = state.dataFNStep;
    for (Index number = state.dataFNMin;
         state.dataFNFormat != nullptr && step != 0 && (state.dataFNMax - number) * step >= 0;
         number += step) {
        checkDataFile(files.emplace_back(folder / numberedName(state.dataFNFormat, number)));
    }
    return files;
}

StoredType storedTypeOfNrrd(int type) {
    if (type == nrrdTypeBlock) {
        throw Error(
            "Its pixel type is not supported; save it as grey or RGB values of 8, 16 or 32 bits.");
    }
    const auto whole = nrrdTypeIsUnsigned[type] != 0 ? StoredType::Unsigned : StoredType::Signed;
    return {nrrdTypeIsIntegral[type] != 0 ? whole : StoredType::Real,
            static_cast<int>(nrrdTypeSize[type])};
}

Index afterLines(const fs::path& path, Index offset, unsigned lines) {
    std::ifstream file(path, std::ios::binary);
    file.seekg(offset);
    for (unsigned i = 0; i < lines; ++i) {
        if (!nextTypedLine(file) || !file) {
            throw damagedData();
        }
    }
    return file.tellg();
}

/// Fills `nrrd`, and returns where and how the values are stored, without the axes.
StoredArray readNrrdHeader(const fs::path& path, Nrrd& nrrd) {
    const TypedHeader header =
        readTypedHeader(path, std::mem_fn(&std::string::empty),
                        {"spacings", "axis mins", "axismins", "axis maxs", "axismaxs"});
    const std::unique_ptr<NrrdIoState, NrrdIoState* (*)(NrrdIoState*)> state(nrrdIoStateNew(),
                                                                             nrrdIoStateNix);
    state->skipData = 1;
    state->path = airStrdup(fs::absolute(path).parent_path().c_str());
    std::optional<std::string> complaint;
    {
        static std::mutex oneListOfComplaints;
        const std::scoped_lock lock(oneListOfComplaints);
        if (nrrdStringRead(&nrrd, header.text.c_str(), state.get()) != 0) {
            complaint = complaintIn(ownedText(biffGetDone(NRRD)));
        }
    }
    const std::vector<fs::path> detached = dataFilesOf(*state, path.parent_path());
    if (complaint) {
        throw Error(fmt::format("It is not a valid NRRD file{}.", *complaint));
    }
    const NrrdEncoding* encoding = state->encoding;
    StoredArray array{.type = storedTypeOfNrrd(nrrd.type),
                      .isBigEndian = state->endian == airEndianBig,
                      .notation = encoding == nrrdEncodingAscii ? Notation::Decimal
                                  : encoding == nrrdEncodingHex ? Notation::Hexadecimal
                                                                : Notation::Binary,
                      .packing = encoding == nrrdEncodingGzip    ? Packing::Deflate
                                 : encoding == nrrdEncodingBzip2 ? Packing::Bzip2
                                                                 : Packing::None,
                      .skippedBytes = state->byteSkip};
    for (const fs::path& file : detached.empty() ? std::vector{path} : detached) {
        array.files.push_back(
            {file, afterLines(file, detached.empty() ? header.bytes : 0, state->lineSkip)});
    }
    return array;
}

std::map<std::string, std::string> keyValuePairsOf(const Nrrd& nrrd) {
    std::map<std::string, std::string> pairs;
    for (std::size_t i = 0; i < nrrdKeyValueSize(&nrrd); ++i) {
        pairs[nrrd.kvp[2 * i]] = trimmed(nrrd.kvp[2 * i + 1]);
    }
    return pairs;
}

bool isColourAxis(const NrrdAxisInfo& axis) {
    return axis.kind == nrrdKind3Color || axis.kind == nrrdKindRGBColor ||
           axis.kind == nrrdKind4Color || axis.kind == nrrdKindRGBAColor;
}

} // namespace

Reader openNrrd(const Request& request) {
    const std::unique_ptr<Nrrd, Nrrd* (*)(Nrrd*)> nrrd(nrrdNew(), nrrdNuke);
    StoredArray array = readNrrdHeader(request.path, *nrrd);
    const std::map<std::string, std::string> pairs = keyValuePairsOf(*nrrd);
    // ITK's programs carry this key over from our MetaImage files.
    const Geometry grid =
        describeNrrdAxes(*nrrd, pairs.contains(unitKey) ? pairs.at(unitKey) : "mm", array);
    const bool isColour = std::ranges::any_of(std::span(nrrd->axis, nrrd->dim), isColourAxis);
    const std::string ownUnit = pairs.contains(valueUnitKey) ? pairs.at(valueUnitKey) : "";
    std::string unit = nrrd->sampleUnits == nullptr ? ownUnit : trimmed(nrrd->sampleUnits);
    std::erase(unit, '"');
    const auto describe = [isColour, unit, pairs, reference = request.reference](Loaded& loaded) {
        Image& image = loaded.image;
        if (isColour && image.channels.size() <= 4) {
            image.content = Content::Colour;
            image.hasAlpha = image.channels.size() == 4;
        }
        image.valueUnit = unit;
        applySlicerFields(pairs, reference, loaded);
    };
    return openArray(array, grid, request, describe, mayBeSlicerFields(pairs));
}

} // namespace voxcaliper::io
