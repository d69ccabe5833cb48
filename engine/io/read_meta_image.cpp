#include "engine/io/placement.h"
#include "engine/io/stored_array.h"
#include "engine/io/typed_text.h"
#include "engine/io/units.h"
#include "engine/io/writers.h"

#include <metaImage.h>

#include <sstream>

// The MetaIO library reads the header. ITK's wrapper would hide which fields are there, and ignore
// the unit and the intensity function.
namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

/// The library takes a line that is no field for the start of the next one, overruns its room for
/// free text, and reads as many numbers as NDims says.
std::string safeFieldsOf(const std::string& text) {
    constexpr int mostAxes = 10;
    constexpr std::array freeText{"Comment", "Name", "ObjectSubType", "AcquisitionDate"};
    std::istringstream lines(text);
    std::string fields;
    for (std::string line; std::getline(lines, line);) {
        const std::size_t mark = line.find_first_of(":=");
        const std::string key = trimmed(line.substr(0, mark));
        if (mark == std::string::npos || std::ranges::count(freeText, key) > 0) {
            continue;
        }
        const double number = std::strtod(
            line.c_str() + std::min(line.find_first_not_of(":= \t", mark), line.size()), nullptr);
        if (key == "NDims" && (std::isnan(number) || number < 1 || number > mostAxes)) {
            throw Error("Its NDims is not a number from 1 to 10; correct that line of its header.");
        }
        fields += line + '\n';
    }
    return fields;
}

class MetaHeader : public MetaImage {
public:
    explicit MetaHeader(const std::string& text) {
        std::stringbuf fields(safeFieldsOf(text));
        std::ifstream stream;
        stream.std::istream::rdbuf(&fields);
        static std::mutex oneSeparator;
        const std::scoped_lock lock(oneSeparator);
        if (!ReadStream(0, &stream, false) || NDims() < 1) {
            throw Error("It is not a valid MetaImage file.");
        }
    }

    bool has(const char* name) { return fieldNamed(name) != nullptr; }
    /// Empty for none.
    std::string text(const char* name) {
        const MET_FieldRecordType* field = fieldNamed(name);
        return field == nullptr ? "" : trimmed(reinterpret_cast<const char*>(field->value));
    }
    /// 0 where it is not stated.

private:
    const MET_FieldRecordType* fieldNamed(const char* name) {
        const MET_FieldRecordType* known = FindFieldRecord(m_Fields, name);
        return known != nullptr && known->defined ? known
                                                  : FindFieldRecord(m_AdditionalReadFields, name);
    }
};

StoredType storedTypeOfMeta(MET_ValueEnumType type) {
    const std::string_view name = MET_ValueTypeName[type];
    int bytes = 0;
    if (!MET_SizeOfType(type, &bytes) || bytes == 0 || type == MET_FLOAT_MATRIX) {
        throw Error(
            "Its pixel type is not supported; save it as grey or RGB values of 8, 16 or 32 bits.");
    }
    const bool isReal = name.starts_with("MET_FLOAT") || name.starts_with("MET_DOUBLE");
    const auto whole = name.starts_with("MET_U") ? StoredType::Unsigned : StoredType::Signed;
    return {isReal ? StoredType::Real : whole, bytes};
}

/// From "PATTERN [FIRST [LAST [STEP]]]", one for each step of the last axis.
std::vector<std::string> namesByPattern(const std::string& field, Index count) {
    const std::size_t end = std::min(field.find(' ', field.rfind('%')), field.size());
    std::istringstream words(field.substr(end));
    const std::vector<int> numbers(std::istream_iterator<int>(words), {});
    const Index first = numbers.empty() ? 1 : numbers[0];
    const Index step = numbers.size() > 2    ? numbers[2]
                       : numbers.size() == 2 ? (numbers[1] - first) / std::max<Index>(count - 1, 1)
                                             : 1;
    if (count > 1 &&
        (step == 0 || (numbers.size() > 1 && (numbers[1] - first) / step < count - 1))) {
        throw Error("Its numbered data files are fewer than its size needs; check DimSize and "
                    "ElementDataFile in its header.");
    }
    std::vector<std::string> names;
    names.reserve(std::clamp(count, Index{0}, maxAxisLength));
    for (Index i = 0; i < std::min(count, maxAxisLength); ++i) {
        names.push_back(numberedName(field.substr(0, end), first + i * step));
    }
    return names;
}

std::vector<std::string> namesListedFrom(const fs::path& path, Index offset) {
    std::vector<std::string> names;
    std::ifstream list(path, std::ios::binary);
    list.seekg(offset);
    while (const std::optional<std::string> name = nextTypedLine(list)) {
        if (!name->empty()) {
            names.push_back(*name);
        }
    }
    return names;
}

/// How many files a list must name: one for each step of the axes that "LIST 2D" leaves over.
Index filesInList(const MetaHeader& header, const std::string& field) {
    int inside = 0;
    std::istringstream(field.substr(4)) >> inside;
    Index count = 1;
    for (int axis = inside < 1 || inside > header.NDims() ? header.NDims() - 1 : inside;
         axis < header.NDims(); ++axis) {
        count = std::min<Index>(count * std::max(header.DimSize(axis), 0), INT32_MAX);
    }
    return count;
}

void locateData(const MetaHeader& header, const fs::path& path, Index headerBytes,
                StoredArray& array) {
    const std::string field = header.ElementDataFileName();
    const fs::path folder = path.parent_path();
    const Index offset = std::max(header.HeaderSize(), 0);
    array.skippedBytes = header.HeaderSize() == -1 && array.packing == Packing::None ? -1 : 0;
    if (inLowerCase(field) == "local") {
        array.files = {{path, offset > 0 ? offset : headerBytes}};
        return;
    }
    std::vector<std::string> names{field};
    if (field == "LIST" || field.starts_with("LIST ")) {
        names = namesListedFrom(path, headerBytes);
        if (std::ssize(names) < filesInList(header, field)) {
            throw Error("Its list of data files is shorter than its size needs; check DimSize and "
                        "the list in its header.");
        }
        names.resize(filesInList(header, field));
    } else if (field.find('%') != std::string::npos && !fs::exists(folder / field)) {
        names = namesByPattern(field, header.DimSize(header.NDims() - 1));
    } else if (!fs::exists(folder / field) && fs::exists(folder / (field + ".gz"))) {
        names = {field + ".gz"};
        array.packing = Packing::Deflate;
    }
    for (const std::string& name : names) {
        array.files.push_back({folder / name, offset});
    }
}

Geometry metaGeometry(MetaHeader& header, const Size3& size) {
    std::string name = header.text(unitKey);
    name = name.empty() ? header.text("DistanceUnits") : name;
    name = name.empty() || name == "?" ? "mm" : name;
    const Length unit = lengthOfUnit(name).value_or(Length{1, name});
    const bool isSpaced = header.has("ElementSpacing") || header.has("ElementSize");
    Geometry grid{.size = size, .unit = unit.unit};
    const int axes = std::min(header.NDims(), 3);
    for (int axis = 0; axis < axes; ++axis) {
        Vec3 direction{};
        for (int part = 0; part < axes; ++part) {
            direction[part] = header.TransformMatrix(axis, part);
        }
        const bool isKnown = isSpaced && (axis < 2 || header.text(sliceSpacingKey) != "unknown");
        setStep(grid, axis, length(direction) == 0 ? Geometry().axes[axis] : direction,
                isKnown ? header.ElementSpacing(axis) * unit.value : 0);
        grid.origin[axis] = header.Offset(axis) * unit.value;
    }
    completePlacement(grid);
    return grid;
}

} // namespace

Reader openMetaImage(const Request& request) {
    const TypedHeader typed = readTypedHeader(
        request.path, [](const std::string& line) { return line.starts_with("ElementDataFile"); },
        {"elementspacing", "elementsize", "offset", "position", "origin", "transformmatrix",
         "rotation", "orientation", "elementtointensityfunctionslope",
         "elementtointensityfunctionoffset"});
    MetaHeader header(typed.text);
    const bool isDeflated = header.BinaryData() && header.CompressedData();
    StoredArray array{.type = storedTypeOfMeta(header.ElementType()),
                      .isBigEndian = header.BinaryDataByteOrderMSB(),
                      .notation = header.BinaryData() ? Notation::Binary : Notation::Decimal,
                      .packing = isDeflated ? Packing::Deflate : Packing::None};
    if (std::isnormal(header.ElementToIntensityFunctionSlope())) {
        array.slope = header.ElementToIntensityFunctionSlope();
        array.intercept = header.ElementToIntensityFunctionOffset();
    }
    array.addAxis(header.ElementNumberOfChannels(), AxisRole::Channel);
    for (int axis = 0; axis < header.NDims(); ++axis) {
        array.addAxis(header.DimSize(axis), AxisRole::Space);
    }
    locateData(header, request.path, typed.bytes, array);
    return openArray(
        array, metaGeometry(header, array.size()), request,
        [unit = header.text(valueUnitKey)](Loaded& loaded) { loaded.image.valueUnit = unit; });
}

} // namespace voxcaliper::io
