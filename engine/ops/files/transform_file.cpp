#include "engine/io/transforms/transform_file.h"
#include "engine/graph/operation.h"
#include "engine/graph/prompt.h"
#include "engine/ops/registration/transform_port.h"

namespace voxcaliper {

namespace transform_file {
namespace {

constexpr const char* format = "voxcaliper linear transform";

/// A project keeps its numbers, as it does a model's.
Model storedAsModel(const std::filesystem::path& path) {
    const auto halves =
        std::bit_cast<std::array<std::int32_t, sizeof(Affine) / 4>>(io::readLinearTransform(path));
    const Model::Arrays arrays{
        {"affine", Model::arrayOf(std::vector(halves.begin(), halves.end()))}};
    return {path.filename().string(), Model(format, {}, arrays).bytes()};
}

Affine affineIn(const Model& model) {
    std::array<std::int32_t, sizeof(Affine) / 4> halves{};
    if (model.format() != format || model.array<std::int32_t>("affine").size() != halves.size()) {
        throw Error("It is not a linear transform.");
    }
    std::ranges::copy(model.array<std::int32_t>("affine"), halves.begin());
    return std::bit_cast<Affine>(halves);
}

Image fieldIn(const Context& context, const Geometry& fixed) {
    const Image& given = context.image("field");
    const auto parts = static_cast<int>(given.channels.size());
    if (isInteger(given.type()) || parts > 3 || parts < (given.geometry.isVolume() ? 3 : 2)) {
        throw Error(
            "That image is no displacement field, which has a channel of floats for each axis.");
    }
    if (unitRatio(given.geometry, fixed) != 1) {
        throw Error(
            "The displacement field has another unit than the fixed image. Give both the same.");
    }
    const Device device = context.device.share(0, 0);
    Image field{given.geometry};
    for (int part = 0; part < parts; ++part) {
        field.channels.push_back(asFloat(device, channelOf(given, part)).channels.front());
        if (field.channels.back()->statistics(device).count < voxelCount(given.geometry.size)) {
            throw Error("The displacement field holds values that are no numbers.");
        }
    }
    field.channels.resize(
        3, std::make_shared<Channel>(
               Device().zeroedBytes(parts < 3 ? 4 * voxelCount(given.geometry.size) : 0),
               PixelType::Float32));
    return field;
}

Values run(Context& context) {
    if (!context.model && !context.isFed("field")) {
        throw Prompt("Open a linear transform in this step, or add a displacement field as a layer "
                     "and choose it here.");
    }
    Transform transform{context.image("fixed").geometry,
                        context.model ? affineIn(*context.model) : Affine()};
    if (context.isFed("field")) {
        transform.field = fieldIn(context, transform.grid);
    }
    return {Handle::of(transform)};
}

} // namespace
} // namespace transform_file

Operation transformFileOperation() {
    using namespace transform_file;
    return {.id = "transform_file",
            .label = "Transform from a file",
            .help =
                "Takes an ITK transform or displacement field, such as 3D Slicer and ANTs write.",
            .inputs = {{.key = "fixed", .label = "Fixed image", .kind = Kind::Channels},
                       {.key = "field",
                        .label = "Displacement field",
                        .kind = Kind::Channels,
                        .isOptional = true,
                        .isNamed = true}},
            .outputs = {transformPort()},
            .run = run,
            .movesImages = true,
            .model = ModelSpec{.noun = "linear transform",
                               .check = affineIn,
                               .read = storedAsModel,
                               .files = "ITK transforms (*.tfm *.txt *.mat)"}};
}

} // namespace voxcaliper
