#include "engine/plugins/call.h"

#include "engine/data/grids.h"
#include "engine/data/text.h"
#include "engine/plugins/host.h"
#include "engine/plugins/plug_ins.h"

#include <fmt/format.h>

namespace voxcaliper::plugins {

namespace {

/// Its channels follow each other in the file.
Json share(const Image& image, const platform::MemoryFile& file, const Device& cpu) {
    constexpr Index alignment = 64;
    const Index offset = divideRoundingUp(file.size(), alignment) * alignment;
    const Index bytes = voxelCount(image.geometry.size) * bytesPerPixel(image.type());
    const Index channels = std::ssize(image.channels) - (image.hasAlpha ? 1 : 0);
    for (Index i = 0; i < channels; ++i) {
        file.write(offset + i * bytes, image.channels[i]->pixels(cpu).data, bytes);
    }
    return {{"offset", offset}, {"type", nameOf(image.type())}, {"channels", channels}};
}

Json requestOf(const Operation& operation, Context& context, const Geometry& grid,
               const platform::MemoryFile& file) {
    Json request{{"name", operation.id.substr(idStart.size())},
                 {"size", grid.size},
                 {"spacing", grid.spacing},
                 {"inputs", Json::object()},
                 {"params", Json::object()}};
    for (const Port& port : operation.inputs) {
        Image image = context.image(port.key);
        if (port.kind == Kind::Labels && image.channels.size() > 1) {
            throw Error(
                "Its labels overlap in several layers. Choose one under Channel in the step.");
        }
        if (!shareVoxels(image.geometry, grid)) {
            addNotices(context.notices, noticesOfLiningUp(grid, image.geometry));
            image = onGrid(context.device.share(0, 0), image, grid);
        }
        request["inputs"][port.key] = share(image, file, context.device.cpu());
    }
    for (const Param& param : operation.params) {
        std::visit([&](const auto& value) { request["params"][param.key] = value; },
                   context.valueOf(param));
    }
    return request;
}

Image imageOf(const Json& given, Kind kind, const Geometry& grid,
              const platform::MemoryFile& file) {
    const PixelType type = kind == Kind::Mask     ? PixelType::UInt8
                           : kind == Kind::Labels ? PixelType::UInt32
                                                  : PixelType::Float32;
    const Index bytes = voxelCount(grid.size) * bytesPerPixel(type);
    Image image{.geometry = grid,
                .content = kind == Kind::Mask     ? Content::Mask
                           : kind == Kind::Labels ? Content::Labels
                                                  : Content::Intensity};
    for (const Index offset : given) {
        const Buffer buffer = Device().allocateBytes(bytes);
        file.read(offset, buffer.data(), bytes);
        image.channels.push_back(std::make_shared<Channel>(buffer, type));
    }
    return image;
}

/// What JSON lacks comes as text.
double numberIn(const Json& given) {
    return given.is_string() ? std::stod(given.get<std::string>()) : given.get<double>();
}

TablePtr tableIn(const Json& given) {
    std::vector<Column> columns;
    for (const Json& listed : given.at("columns")) {
        Column& column =
            columns.emplace_back(measuredColumn(listed.at("key"), "", listed.at("unit"), {}));
        column.texts = listed.value("texts", column.texts);
        std::ranges::transform(listed.value("values", Json::array()),
                               std::back_inserter(column.values), numberIn);
    }
    return std::make_shared<const Table>(given.at("rows").get<std::size_t>(), std::move(columns));
}

Numbers numbersOf(const Json& given) {
    Numbers numbers;
    for (const Json& one : given) {
        numbers.push_back({one.at("key"), one.at("label"), numberIn(one.at("value"))});
    }
    return numbers;
}

Values valuesOf(const Operation& operation, Context& context) {
    const Geometry grid = context.image(operation.inputs.front().key).geometry;
    const platform::MemoryFile file;
    const Json reply = askHost(requestOf(operation, context, grid, file), file, context.device);
    if (reply.contains("error")) {
        throw Error(reply.at("error").get<std::string>());
    }
    Values values;
    for (const Port& port : operation.outputs) {
        const Json& given = reply.at("outputs").at(port.key);
        values.push_back(port.kind == Kind::Table ? Value(tableIn(given))
                         : port.kind == Kind::NumberList
                             ? Value(numbersOf(given))
                             : Value(imageOf(given, port.kind, grid, file)));
    }
    return values;
}

} // namespace

Values callFunction(const Operation& operation, Context& context) {
    try {
        return valuesOf(operation, context);
    } catch (const Json::exception&) {
        throw Error(operation.label +
                    " no longer gives what it did. Choose Edit > Plug-ins, and Reload.");
    } catch (const Error& error) {
        if (typeid(error) != typeid(Error)) {
            throw;
        }
        throw Error(fmt::format("{} failed: {}", operation.label, error.what()));
    }
}

} // namespace voxcaliper::plugins
