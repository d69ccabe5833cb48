#include "engine/io/itk_io.h"
#include "engine/io/payload.h"
#include "engine/io/readers.h"
#include "engine/io/slicer_segments.h"
#include "engine/io/temporary_path.h"
#include "engine/io/text_header.h"

#include <fmt/format.h>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

Geometry geometryOf(const itk::ImageIOBase& header) {
    Geometry grid{.size = sizeOf(header)};
    const unsigned dimensions = std::min(3U, header.GetNumberOfDimensions());
    for (unsigned axis = 0; axis < dimensions; ++axis) {
        const double spacing = header.GetSpacing(axis);
        grid.spacing[axis] = std::abs(spacing);
        grid.origin[axis] = header.GetOrigin(axis);
        std::copy_n(header.GetDirection(axis).begin(), dimensions, grid.axes[axis].begin());
        grid.axes[axis] = grid.axes[axis] * (std::copysign(1.0, spacing) / length(grid.axes[axis]));
    }
    checkPlacement(grid);
    return grid;
}

void applyUnit(Geometry& grid, const itk::ImageIOBase& header, const TextHeader& text) {
    const std::string ours = fieldsOf(header)[unitKey];
    std::istringstream words(ours.empty() ? text.value({"space units", "units", "DistanceUnits"})
                                          : ours);
    std::vector<std::string> units;
    for (std::string word; words >> std::quoted(word);) {
        if (!word.empty() && word != "?") {
            units.push_back(standardUnit(word).value_or(word));
        }
    }
    const std::string unit = units.empty() ? "mm" : units.front();
    const std::string steps =
        text.value({"space directions", "spacings", "ElementSpacing", "ElementSize"});
    if (steps.find_first_of("0123456789") == std::string::npos ||
        (unit == pixelUnit && grid.spacing == Vec3{1, 1, 1})) {
        return;
    }
    grid.unit = unit;
    const bool lacksLast = (steps.ends_with("nan") || steps.ends_with("NaN")) &&
                           header.GetNumberOfDimensions() == 3 && grid.spacing[2] == 1;
    grid.spacingIsKnown = {true, true, header.GetNumberOfDimensions() > 2 && !lacksLast};
    grid.isAnatomical = unit == "mm" && grid.spacingIsKnown[2];
    for (std::size_t axis = 1; axis < std::min<std::size_t>(units.size(), 3); ++axis) {
        const double ratio = unitRatio({.unit = units[axis]}, grid);
        grid.spacing[axis] *= ratio;
        grid.origin[axis] *= ratio;
    }
}

Buffer timePointOf(const Buffer& all, const itk::ImageIOBase& header, int time) {
    const Index bytes = all.bytes() / extentOf(header, 3);
    return bytes == all.bytes() ? all : Device().upload(all.data<char>() + time * bytes, bytes);
}

Buffer readThroughItk(itk::ImageIOBase& header, int time) {
    return timePointOf(decode(header), header, time);
}

/// Plain, deflated and decimal data is read here, and ITK gets the rest once it is known to be all
/// there.
Buffer readValues(itk::ImageIOBase& header, const TextHeader& text, const Request& request,
                  Provenance& provenance) {
    const std::string name = text.dataFile();
    const bool isAttached = name.empty();
    const fs::path file = isAttached ? request.path : request.path.parent_path() / name;
    if (!fs::is_regular_file(file)) {
        if (name.starts_with("LIST") || name.find('%') != std::string::npos) {
            return readThroughItk(header, request.options.time);
        }
        throw Error(fmt::format("Its data file, \"{}\", is missing.", name));
    }
    if (!isAttached) {
        provenance.files.push_back(file);
    }
    const auto says = [&](const char* key, std::string_view starts) {
        const std::string value = text.value({key});
        return !value.empty() && starts.find(value[0]) != std::string_view::npos;
    };
    const bool isDeflated = says("encoding", "gG") || says("CompressedData", "Tt1");
    const bool isText = says("encoding", "aAtT") || says("BinaryData", "Ff0");
    const bool isHex = says("encoding", "hH");
    const bool skipsBytes = std::ranges::any_of(
        std::array{"byte skip", "byteskip", "line skip", "lineskip", "HeaderSize"},
        [&](const char* key) { return says(key, "-123456789"); });
    const Index offset = isAttached ? text.bytes : 0;
    const Index bytes = bytesOf(header);
    const StoredType type = storedTypeOf(header);
    const Index statedBytes = std::strtoll(text.value({"CompressedDataSize"}).c_str(), nullptr, 10);
    Payload stored(file, offset, false, {});
    stored.require(isText ? bytes / type.bytes : isDeflated ? statedBytes : bytes);
    if (isHex || skipsBytes) {
        return readThroughItk(header, request.options.time);
    }
    Payload payload(file, offset, isDeflated, request.device);
    payload.require(isText ? 0 : bytes, statedBytes > 0);
    // Channels are interleaved only where their axis comes first.
    const std::string firstAxis = text.value({"space directions", "spacings"});
    if (header.GetNumberOfComponents() > 1 && text.fields.contains("sizes") &&
        !firstAxis.starts_with("none") && !firstAxis.starts_with("nan")) {
        return readThroughItk(header, request.options.time);
    }
    if (isText) {
        std::ifstream words(file, std::ios::binary);
        return timePointOf(
            readTextValues(words.seekg(offset), bytes / type.bytes, type, request.device), header,
            request.options.time);
    }
    const Buffer values = Device().allocateBytes(bytes / extentOf(header, 3));
    payload.skip(request.options.time * values.bytes());
    payload.read(values.data(), values.bytes());
    payload.finish();
    if (says("endian", "bB") || says("BinaryDataByteOrderMSB", "Tt1") ||
        says("ElementByteOrderMSB", "Tt1")) {
        swapBytes(values.data(), values.bytes(), type);
    }
    return values;
}

} // namespace

Loaded readNrrdOrMetaImage(const Format& format, const Request& request) {
    const TextHeader text = readTextHeader(request.path, format.id != FormatId::MetaImage);
    std::optional<TemporaryPath> tidied;
    if (text.isUntidy) {
        writeTidied(text, request.path,
                    tidied.emplace(fs::temp_directory_path(), request.path.extension()).path());
    }
    const itk::ImageIOBase::Pointer header =
        readHeader(format, tidied ? tidied->path() : request.path);
    checkTime(request.options.time, extentOf(*header, 3));
    Geometry grid = geometryOf(*header);
    applyUnit(grid, *header, text);
    Loaded loaded;
    loaded.image = imageFrom(*header, grid, readValues(*header, text, request, loaded.provenance));
    applySlicerFields(fieldsOf(*header), request.reference, loaded);
    return loaded;
}

} // namespace voxcaliper::io
