#include "engine/ops/filters/arithmetic.h"

#include "engine/data/grids.h"
#include "engine/data/text.h"
#include "engine/graph/prompt.h"
#include "engine/objects/formula.h"
#include "engine/objects/number_list.h"
#include "engine/ops/common.h"

#include "engine/ops/image_operations.h"
#include <fmt/format.h>

namespace voxcaliper {

namespace arithmetic {
namespace {

const Param expression{.key = "expression",
                       .label = "Expression",
                       .kind = ParamKind::Text,
                       .help = "For example, b - a, or if(a > 100, a / b, 0). You can use + - * / "
                               "^, comparisons, abs, sqrt, exp, log, min and max.",
                       .initial = "a"};

const Param stains{.key = "stains",
                   .label = "Stains",
                   .kind = ParamKind::Choice,
                   .help = "Choose what the section was stained with.",
                   .initial = "he",
                   .choices = {"he", "hdab", "hed", "typed"},
                   .choiceLabels = {"H and E", "H and DAB", "H, E and DAB", "typed vectors"}};
const Param vectors{.key = "vectors",
                    .label = "Vectors",
                    .kind = ParamKind::Text,
                    .help = "The optical densities in red, green and blue of two or three stains.",
                    .initial = "0.65 0.70 0.29; 0.07 0.99 0.11",
                    .onlyWith = {stains.key, {"typed"}}};
const Param stain{
    .key = "stain",
    .label = "Show",
    .kind = ParamKind::Choice,
    .help = "The first stain is haematoxylin. Of two, the third is what they leave unexplained.",
    .initial = "first",
    .choices = {"first", "second", "third"},
    .choiceLabels = {"the first stain", "the second stain", "the third"}};

double whiteOf(const Device& device, const Image& image) {
    return image.type() == PixelType::UInt8
               ? 255
               : std::fmax(image.channels.front()->statistics(device).maximum, 1e-6);
}

const Param white{.key = "white",
                  .label = "White",
                  .dimension = Dimension::Intensity,
                  .help = "The value of the empty slide.",
                  .suggest =
                      [](const Context& context) {
                          const double most = whiteOf(context.device, context.image("image"));
                          return Suggestion{most, {most / 2, most}, roundStepBelow(most / 200)};
                      },
                  .limits = {1e-30, kernels::finiteValues.high}};

int variableNamed(const std::string& name) {
    if (name.size() != 1 || std::string_view("abcABC").find(name) == std::string_view::npos) {
        throw Error(
            fmt::format("The expression has \"{}\", but its images are called a, b and c.", name));
    }
    return std::tolower(name[0]) - 'a';
}

/// On the first image's grid. Those that the program does not use may be empty.
Image evaluated(const Device& device, const kernels::Program& program,
                std::array<Image, 3> images) {
    const Geometry grid = images[0].geometry;
    std::array<const float*, 3> values{};
    for (const kernels::Instruction& step : program) {
        if (Image& image = images.at(step.variable);
            step.code == kernels::Opcode::Variable && values.at(step.variable) == nullptr) {
            image = asFloat(device.share(0, 0), valuesOnGrid(device.share(0, 0), image, grid));
            values.at(step.variable) = floatData(device, image);
        }
    }
    ImageDraft<float> output(device, grid);
    kernels::evaluate(device, program, values, grid.size, output.data());
    return std::move(output).finish(Content::Intensity);
}

Values calculate(Context& context) {
    std::array<Image, 3> images{context.image("a")};
    const kernels::Program program =
        compileFormula(context.choice(expression), [&](const std::string& name) {
            const int variable = variableNamed(name);
            const std::string port(1, static_cast<char>('a' + variable));
            if (!context.isFed(port)) {
                throw Prompt(
                    fmt::format("The expression uses {0}. Choose an image for {0} (--{0}).", port));
            }
            images.at(variable) = context.image(port);
            addNotices(context.notices,
                       noticesOfLiningUp(images[0].geometry, context.image(port).geometry));
            return variable;
        });
    return {evaluated(context.device, program, images)};
}

// Ruifrok and Johnston (2001).
constexpr Vec3 haematoxylin{0.65, 0.70, 0.29};
constexpr Vec3 eosin{0.07, 0.99, 0.11};
constexpr Vec3 dab{0.27, 0.57, 0.78};

/// As unit vectors.
std::array<Vec3, 3> stainVectorsIn(const Context& context) {
    const std::string& choice = context.choice(stains);
    std::array<Vec3, 3> all{haematoxylin, choice == "hdab" ? dab : eosin,
                            choice == "hed" ? dab : Vec3{}};
    if (choice == "typed") {
        const std::vector<double> numbers = numbersIn(context.choice(vectors), vectors.label);
        if (numbers.size() != 6 && numbers.size() != 9) {
            throw Error("Vectors takes three numbers for each of two or three stains, with decimal "
                        "points.");
        }
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            all.at(i / 3).at(i % 3) = numbers[i];
        }
    }
    all[2] = all[2] == Vec3{} ? cross(all[0], all[1]) : all[2];
    std::ranges::transform(all, all.begin(), normalised);
    if (const double volume = std::abs(dot(all[0], cross(all[1], all[2])));
        std::isnan(volume) || volume < 1e-3) {
        throw Error("Those stains are too alike in colour to be told apart.");
    }
    return all;
}

Image densityOf(const Device& device, const Image& image, const std::array<Vec3, 3>& all, Index own,
                double empty) {
    if (image.content != Content::Colour) {
        throw Error("The image is not in colour, so it has no stains to separate.");
    }

    const Vec3 across = cross(all.at((own + 1) % 3), all.at((own + 2) % 3));
    const Vec3 weights = across * (-1 / dot(across, all.at(own)));
    // Black would have an infinite density.
    const double darkest = isInteger(image.type()) ? 1 : empty * 1e-5;
    const std::string formula =
        fmt::format("{0} * log10(max(a, {3}) / {4}) + {1} * log10(max(b, {3}) / {4}) + {2} * "
                    "log10(max(c, {3}) / {4})",
                    weights[0], weights[1], weights[2], darkest, empty);
    const auto unmix = [program = compileFormula(formula, variableNamed)](const Device& side,
                                                                          const Image& picture) {
        return evaluated(side, program,
                         {channelOf(picture, 0), channelOf(picture, 1), channelOf(picture, 2)});
    };
    Image density =
        image.isChunked()
            ? mapped({image}, [unmix](const auto& parts) { return unmix({}, parts[0]); })
            : unmix(device, image);
    density.valueUnit = "OD";
    return density;
}

Values deconvolve(Context& context) {
    const auto own =
        std::ranges::find(stain.choices, context.choice(stain)) - stain.choices.begin();
    return {densityOf(context.device, context.image("image"), stainVectorsIn(context), own,
                      context.number(white))};
}

} // namespace
} // namespace arithmetic

Image haematoxylinOf(const Device& device, const Image& picture) {
    using namespace arithmetic;
    const std::array all{normalised(haematoxylin), normalised(eosin),
                         normalised(cross(haematoxylin, eosin))};
    return densityOf(device, picture, all, 0, whiteOf(device, picture));
}

Image withinMask(const Device& device, const Image& map, const Image& mask) {
    Image result = map;
    result.channels = arithmetic::evaluated(
                          device, compileFormula("a * b", arithmetic::variableNamed), {map, mask})
                          .channels;
    return result;
}

std::vector<Operation> arithmeticOperations() {
    using namespace arithmetic;
    return {{.id = "arithmetic",
             .label = "Image arithmetic",
             .help = "Works out an expression over up to three images at each voxel, such as a "
                     "difference or a ratio.",
             .inputs = {{"a", "a", Kind::Scalar},
                        {.key = "b", .label = "b", .isOptional = true, .isNamed = true},
                        {.key = "c", .label = "c", .isOptional = true, .isNamed = true}},
             .outputs = {{"image", "Calculated", Kind::Scalar}},
             .params = {expression},
             .run = calculate},
            {.id = "stain",
             .label = "Colour deconvolution",
             .help = "Separates one stain of a brightfield picture, such as haematoxylin or DAB, "
                     "as its optical density.",
             .inputs = {{"image", "Image", Kind::Picture}},
             .outputs = {{"image", "Stain", Kind::Scalar}},
             .params = {stains, vectors, stain, white},
             .run = deconvolve,
             .worksInTiles = true}};
}

} // namespace voxcaliper
