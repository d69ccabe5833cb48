#include "engine/io/instruments/binary_file.h"
#include "engine/io/instruments/zarr_array.h"

#include <fmt/format.h>

#include <numeric>

// What an array's metadata says, in either version of Zarr.
namespace voxcaliper::io::zarr {

namespace {

Shape shapeOf(const Json& list, std::size_t axes) {
    const auto shape = list.get<Shape>();
    if (shape.size() != axes ||
        std::ranges::any_of(shape, [](Index side) { return side < 1 || side > 1L << 40; })) {
        throw damagedHeader();
    }
    return shape;
}

StoredType typeNamed(const std::string& name) {
    using enum StoredType::Class;
    for (const int bytes : {1, 2, 4, 8}) {
        for (const auto& [kind, word] :
             {std::pair{Unsigned, "uint"}, {Signed, "int"}, {Real, "float"}}) {
            const bool isNamed =
                name == fmt::format("{}{}", word, 8 * bytes) ||
                (name.size() == 3 && name.ends_with(fmt::format("{}{}", word[0], bytes)));
            if (isNamed && (kind != Real || bytes > 1)) {
                return {kind, bytes};
            }
        }
    }
    if (name != "bool" && name != "|b1") {
        throw unsupported(fmt::format("Zarr's type {:?}", name));
    }
    return {};
}

std::string bytesOfFill(const Json& value, StoredType type) {
    const auto bytesOf = [&](auto number) {
        return std::string(reinterpret_cast<const char*>(&number), type.bytes);
    };
    if (value.is_null() || value.is_boolean()) {
        return bytesOf(Index{value == true ? 1 : 0});
    }
    if (type.kind != StoredType::Real) {
        if (value.is_number_float() && !(std::abs(value.get<double>()) < 0x1p62)) {
            throw damagedHeader();
        }
        return bytesOf(value.get<Index>());
    }
    const std::map<std::string, double> words{
        {"NaN", NAN}, {"Infinity", infinity}, {"-Infinity", -infinity}};
    if (value.is_string() && !words.contains(value)) {
        throw unsupported("a fill value in hexadecimal");
    }
    const double real = value.is_string() ? words.at(value) : value.get<double>();
    return type.bytes == 8   ? bytesOf(real)
           : type.bytes == 4 ? bytesOf(static_cast<float>(real))
                             : bytesOf(static_cast<_Float16>(real));
}

Codecs plainCodecs(std::size_t axes) {
    Codecs codecs{std::vector<std::size_t>(axes)};
    std::iota(codecs.order.begin(), codecs.order.end(), 0);
    return codecs;
}

void addStep(Codecs& codecs, const std::string& name) {
    constexpr std::array known{"blosc", "zstd", "gzip", "zlib", "crc32c"};
    if (std::ranges::count(known, name) == 0 || codecs.steps.size() > 4) {
        throw unsupported(fmt::format("Zarr's codec {:?}", name));
    }
    codecs.steps.push_back(name);
}

Codecs codecsOf(const Json& list, std::size_t axes) {
    Codecs codecs = plainCodecs(axes);
    for (const Json& codec : list) {
        const std::string name = codec.is_string() ? codec : codec.at("name");
        const Json settings =
            codec.is_string() ? Json::object() : codec.value("configuration", Json::object());
        if (name == "bytes") {
            codecs.isBigEndian = settings.value("endian", "little") == "big";
        } else if (name == "transpose") {
            auto order = settings.at("order").get<std::vector<std::size_t>>();
            if (!std::ranges::is_permutation(order, codecs.order)) {
                throw damagedHeader();
            }
            std::ranges::transform(order, order.begin(),
                                   [&](std::size_t axis) { return codecs.order[axis]; });
            codecs.order = order;
        } else {
            addStep(codecs, name);
        }
    }
    return codecs;
}

void describeVersion2(Array& array, const Json& description) {
    const std::size_t axes = array.shape.size();
    const std::string type = description.at("dtype");
    array.type = typeNamed(type);
    array.fileShape = array.chunkShape = shapeOf(description.at("chunks"), axes);
    array.separator = description.value("dimension_separator", Json()) == "/" ? "/" : ".";
    array.codecs = plainCodecs(axes);
    array.codecs.isBigEndian = type.starts_with('>');
    if (description.at("order") == "F") {
        std::ranges::reverse(array.codecs.order);
    }
    for (const Json& filter : description.value("filters", Json())) {
        throw unsupported(fmt::format("Zarr's filter {}", filter.at("id").dump()));
    }
    if (const Json& compressor = description.at("compressor"); !compressor.is_null()) {
        addStep(array.codecs, compressor.at("id"));
    }
}

void describeVersion3(Array& array, const Json& description) {
    const std::size_t axes = array.shape.size();
    const Json& grid = description.at("chunk_grid");
    if (grid.at("name") != "regular" ||
        !description.value("storage_transformers", Json()).empty()) {
        throw unsupported("an irregular grid of chunks, or a storage transformer");
    }
    array.type = typeNamed(description.at("data_type"));
    array.fileShape = array.chunkShape = shapeOf(grid.at("configuration").at("chunk_shape"), axes);
    const Json& keys = description.at("chunk_key_encoding");
    const bool isOld = keys.at("name") == "v2";
    array.separator =
        keys.value("configuration", Json::object()).value("separator", isOld ? "." : "/") == "/"
            ? "/"
            : ".";
    array.keyPrefix = isOld ? "" : "c" + array.separator;
    for (const Json& name : description.value("dimension_names", Json())) {
        array.axisNames.push_back(name.is_string() ? name : "");
    }
    const Json& codecs = description.at("codecs");
    if (codecs.size() != 1 || !codecs.at(0).is_object() ||
        codecs.at(0).at("name") != "sharding_indexed") {
        array.codecs = codecsOf(codecs, axes);
        return;
    }
    const Json& shard = codecs.at(0).at("configuration");
    array.chunkShape = shapeOf(shard.at("chunk_shape"), axes);
    array.codecs = codecsOf(shard.at("codecs"), axes);
    array.indexCodecs = codecsOf(shard.at("index_codecs"), axes + 1);
    array.hasIndexAtStart = shard.value("index_location", "end") == "start";
    if (!std::ranges::is_sorted(array.indexCodecs->order) || array.indexCodecs->steps.size() > 1) {
        throw unsupported("a shard whose index is transposed or compressed");
    }
}

} // namespace

Array Array::of(const std::filesystem::path& folder, const Json& description) {
    const std::size_t axes = description.at("shape").size();
    if (axes < 2 || axes > 5) {
        throw Error(fmt::format("Its array has {} axes, but an image has 2 to 5.", axes));
    }
    Array array{folder, shapeOf(description.at("shape"), axes)};
    (description.at("zarr_format") == 2 ? describeVersion2 : describeVersion3)(array, description);
    array.fill = bytesOfFill(description.value("fill_value", Json()), array.type);
    double chunkBytes = array.type.bytes;
    double chunksInFile = 1;
    for (std::size_t axis = 0; axis < axes; ++axis) {
        if (array.fileShape[axis] % array.chunkShape[axis] != 0) {
            throw damagedHeader();
        }
        const Index across = array.fileShape[axis] / array.chunkShape[axis];
        chunkBytes *= static_cast<double>(array.chunkShape[axis]);
        chunksInFile *= static_cast<double>(across);
    }
    if (chunkBytes >= 0x1p31 || chunksInFile > 0x1p22) {
        throw Error("It is past the limit of 2 GB in a chunk, or 4 million chunks in a shard.");
    }
    return array;
}

} // namespace voxcaliper::io::zarr
