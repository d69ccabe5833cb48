#include "kernels/spots/spots.h"

#include "engine/ops/common.h"
#include "engine/ops/finding/contrast.h"
#include "engine/ops/image_operations.h"
#include "engine/ops/maps.h"
#include "kernels/gaussian/gaussian.h"

#include <fmt/format.h>

#include <numbers>
#include <numeric>

namespace voxcaliper {

namespace spots {
namespace {

using kernels::Extremum;

/// A Gaussian's full width at half its maximum.
constexpr double widthInSigmas = 2.35482;

const Param polarity{.key = "spots",
                     .label = "Spots",
                     .kind = ParamKind::Choice,
                     .help =
                         "Choose whether the spots are brighter or darker than their surroundings.",
                     .initial = "bright",
                     .choices = {"bright", "dark"},
                     .suggestChoice = [](const Context& context) -> std::string {
                         const ChannelPtr& values = context.image("image").channels.front();
                         return isDarkOnBright(context.device, values) ? "dark" : "bright";
                     }};

/// The Laplacian of a Gaussian at one scale.
struct Scale {
    double sigma;
    Image smoothed;

    /// What noise alone would hardly reach anywhere in the image.
    double significant = 0;
    std::vector<Extremum> extrema;
};

/// Scaled so that a spot whose sigma this is responds with its height above the background.
std::array<float, 3> weightsFor(const Context& context, double sigma, bool usesSlices) {
    const Geometry& grid = context.image("image").geometry;
    const double sign = context.choice(polarity) == "dark" ? -1 : 1;
    const auto along = [&](int axis) {
        return static_cast<float>(2 * sign * std::pow(sigma / grid.spacing[axis], 2));
    };
    return {along(0), along(1), usesSlices ? along(2) : 0};
}

Scale scaleOf(const Context& context, double sigma) {
    const Device device = context.device.share(0, 0);
    const Image& image = context.image("image");
    const Geometry& grid = image.geometry;
    Scale scale{sigma, smoothed(device, image, sigma)};
    ImageDraft<float> draft(device, grid);
    kernels::blobResponse(device, floatData(device, scale.smoothed), grid.size,
                          weightsFor(context, sigma, true), draft.data());
    const Image response = std::move(draft).finish(Content::Intensity);
    const std::vector<double> quartiles = percentilesOf(device, response.channels, {0.25, 0.75});
    const kernels::Statistics values = image.channels.front()->statistics(device);
    const kernels::Statistics all = response.channels.front()->statistics(device);
    // Without noise, rounding is what must not pass for a spot.
    const double rounding = 1e-5 * std::max(std::abs(values.minimum), std::abs(values.maximum)) *
                            std::abs(weightsFor(context, sigma, false)[0]);
    const double noise =
        std::max({(quartiles[1] - quartiles[0]) / 1.349, all.maximum / 500, rounding});
    scale.significant =
        noise * (1 + std::sqrt(2 * std::log(100.0 + static_cast<double>(all.count))));
    if (isInteger(image.type())) { // On a black background, a few stray photons are all the noise.
        const double ofOneCount =
            2 * grid.spacing[0] * grid.spacing[1] / (std::numbers::pi * sigma * sigma);
        scale.significant = std::max(scale.significant, 4.5 * ofOneCount);
    }
    std::array<int, 3> ring{};
    for (int axis = 0; axis < 3; ++axis) {
        ring[axis] = static_cast<int>(std::min(2.8 * sigma / grid.spacing[axis] + 0.5, 1e4));
    }
    scale.extrema = kernels::extremaOf(device, floatData(device, response), grid.size,
                                       static_cast<float>(3 * noise), ring);
    return scale;
}

/// The strongest few responses together.
double strengthOf(const Scale& scale) {
    constexpr std::size_t few = 20;
    std::vector<double> responses;
    responses.reserve(scale.extrema.size());
    for (const Extremum& own : scale.extrema) {
        responses.push_back(own.response > scale.significant ? own.response : 0);
    }
    std::ranges::sort(responses, std::greater());
    responses.resize(few);
    return std::reduce(responses.begin(), responses.end());
}

/// Up to the first scale at which the spots respond more strongly than at the next.
double bestSigma(const Context& context) {
    constexpr double ratio = 1.3;
    const double first = 0.8 * context.image("image").geometry.finestSpacing();
    std::array<double, 3> last{};
    for (int step = 0; step < 11; ++step) {
        last = {last[1], last[2], strengthOf(scaleOf(context, first * std::pow(ratio, step)))};
        if (last[2] < last[1]) {
            const double past =
                last[0] > 0 ? (last[0] - last[2]) / (last[0] - 2 * last[1] + last[2]) / 2 : 0;
            return first * std::pow(ratio, step - 1 + past);
        }
    }
    return first * (last[2] > 0 ? std::pow(ratio, 10) : 2);
}

const Param diameter{
    .key = "diameter",
    .label = "Diameter",
    .dimension = Dimension::Length,
    .help =
        "A spot's width at half its height. Lower it if close spots are joined, and raise it if "
        "noise is counted.",
    .suggest =
        [](const Context& context) {
            const Geometry& grid = context.image("image").geometry;
            const double sigma = context.rememberOne("size " + context.choice(polarity),
                                                     [&] { return bestSigma(context); });
            Suggestion width =
                lengthInVoxels(grid, widthInSigmas * sigma / grid.finestSpacing(), 30);
            width.range.low = lengthInVoxels(grid, 1.2, 30).value;
            return width;
        },
    .limits = {1e-9, kernels::finiteValues.high}};

struct Found {
    /// The peaks, and the width of each.
    std::vector<Extremum> peaks;
    std::vector<double> widths;
    double level = 0;
};

/// Noise and texture make pits as often as peaks. So the level is the lowest significant one beyond
/// which the pits, but for one, are under a twentieth of the peaks.
double levelOf(const Scale& scale) {
    std::vector<double> responses;
    std::ranges::transform(scale.extrema, std::back_inserter(responses), &Extremum::response);
    std::erase_if(responses, [&](double own) { return std::abs(own) <= scale.significant; });
    std::ranges::sort(responses, {}, [](double own) { return std::abs(own); });
    auto pits = std::ranges::count_if(responses, [](double own) { return own < 0; });
    auto peaks = std::ssize(responses) - pits;
    double level = scale.significant;
    for (const double own : responses) {
        if (20 * (pits - 1) <= peaks) {
            break;
        }
        --(own < 0 ? pits : peaks);
        level = std::abs(own);
    }
    return level;
}

/// Real noise has a longer tail than its quartiles tell. While the peaks just above a level are
/// many, and fewer than those just below, they are that tail.
double pastTheTail(const std::vector<Extremum>& extrema, double level) {
    constexpr double ratio = 1.2;
    const auto countFrom = [&](double low) {
        return std::ranges::count_if(extrema, [&](const Extremum& own) {
            return own.response > low && own.response <= ratio * low;
        });
    };
    for (int step = 0;
         step < 6 && countFrom(level) >= 5 && countFrom(level) < countFrom(level / ratio); ++step) {
        level *= ratio;
    }
    return level;
}

/// Within its slice, a Gaussian spot's Laplacian falls with the square of its variance. So blurring
/// it once more by a known amount tells its own.
std::vector<double> widthsOf(const Context& context, const Scale& scale,
                             const std::vector<Extremum>& peaks) {
    const Device device = context.device.share(0, 0);
    const Geometry& grid = scale.smoothed.geometry;
    std::vector<Index> voxels(peaks.size());
    std::ranges::transform(peaks, voxels.begin(), &Extremum::voxel);
    Image inPlane = scale.smoothed;
    inPlane.geometry.spacing[2] = 1e3 * scale.sigma;
    const auto responsesOf = [&](const Image& image) {
        return kernels::blobResponseAt(device, floatData(device, image), grid.size,
                                       weightsFor(context, scale.sigma, false), voxels);
    };
    const std::vector<float> once = responsesOf(scale.smoothed);
    const std::vector<float> twice = responsesOf(smoothed(device, inPlane, scale.sigma));
    const double variance = scale.sigma * scale.sigma;
    const double ofDifferences = grid.spacing[0] * grid.spacing[1] / 8;
    std::vector<double> widths;
    for (std::size_t i = 0; i < peaks.size(); ++i) {
        const double root = std::sqrt(1.0 * once[i] / twice[i]);
        const double own = variance / (root - 1) - variance - ofDifferences;
        widths.push_back(root > 1.02 && own > 0 ? widthInSigmas * std::sqrt(own) : NAN);
    }
    return widths;
}

std::shared_ptr<const Found> foundIn(const Context& context) {
    const double finest = context.image("image").geometry.finestSpacing();
    const double sigma = std::max(context.number(diameter) / widthInSigmas, finest / 2);
    const std::string stage = fmt::format("peaks {} {}", context.choice(polarity), sigma);
    return heldIn<Found>(
        context
            .remember(stage,
                      [&]() -> Values {
                          const Scale scale = scaleOf(context, sigma);
                          Found found{.peaks = scale.extrema,

                                      .level = pastTheTail(scale.extrema, levelOf(scale))};
                          std::erase_if(found.peaks,
                                        [](const Extremum& own) { return own.response < 0; });
                          found.widths = widthsOf(context, scale, found.peaks);
                          const Index bytes =
                              std::ssize(found.peaks) * Index{sizeof(Extremum) + sizeof(double)};
                          return {Handle::of(std::move(found), bytes)};
                      })
            .front());
}

Suggestion levelAboveNoise(const Context& context) {
    constexpr int bins = 100;
    const auto found = foundIn(context);
    double highest = std::max(2 * found->level, 1e-30);
    for (const Extremum& peak : found->peaks) {
        highest = std::max<double>(highest, peak.response);
    }
    const double step = roundStepBelow(highest / 500);
    Suggestion level{withDigits(std::ceil(found->level / step) * step, 10),
                     {0, std::ceil(highest / step) * step},
                     step};
    level.histogram.resize(bins);
    for (const Extremum& peak : found->peaks) {
        ++level.histogram[std::min(static_cast<int>(bins * peak.response / level.range.high),
                                   bins - 1)];
    }
    return level;
}

const Param level{.key = "level",
                  .label = "Level",
                  .dimension = Dimension::Intensity,
                  .help = "About how far a spot must stand out from its surroundings. Lower it if "
                          "faint spots are missed, and raise it if noise is counted.",
                  .suggest = levelAboveNoise,
                  .limits = {0, kernels::finiteValues.high}};

Values run(Context& context) {
    const Image& image = context.image("image");
    const Geometry& grid = image.geometry;
    const auto found = foundIn(context);
    Shapes shapes{.form = Shapes::Form::Balls, .grid = grid, .looks = {{{1, 0.85, 0.2}}}};
    std::vector<Column> columns{{"id", "Id"},
                                {"x", "x", "px"},
                                {"y", "y", "px"},
                                {"z", "z", "px"},
                                {"fwhm", "FWHM", grid.unit},
                                {"contrast", "Contrast", image.valueUnit},
                                {"physical_x"},
                                {"physical_y"},
                                {"physical_z"}};
    for (std::size_t i = 0; i < found->peaks.size(); ++i) {
        const auto& [voxel, offset, response] = found->peaks[i];
        if (response <= context.number(level)) {
            continue;
        }
        const Vec3 at = shapes.centres.emplace_back(asPoint(voxelAt(grid.size, voxel)) +
                                                    Vec3{offset[0], offset[1], offset[2]});
        const Vec3 position = grid.positionOf(at);
        shapes.radii.push_back(context.number(diameter) / 2);
        const std::array row{static_cast<double>(shapes.size()),
                             at[0],
                             at[1],
                             at[2],
                             found->widths[i],
                             double{response},
                             position[0],
                             position[1],
                             position[2]};
        for (std::size_t column = 0; column < row.size(); ++column) {
            columns[column].values.push_back(row[column]);
            columns[column].digits = 7;
        }
    }
    columns.push_back(constantColumn("unit", grid.unit));
    shapes.table = {shapes.size(), std::move(columns)};
    shapes.table.showOnly(grid.isVolume()
                              ? std::vector<std::string>{"id", "fwhm", "contrast", "x", "y", "z"}
                              : std::vector<std::string>{"id", "fwhm", "contrast", "x", "y"});
    const Numbers numbers{
        {"count", "Count", static_cast<double>(shapes.size()), "", NamedNumber::Answer}};
    return {std::make_shared<const Shapes>(std::move(shapes)), numbers};
}

} // namespace
} // namespace spots

Operation spotsOperation() {
    using namespace spots;
    return {
        .id = "spots",
        .label = "Spots",
        .help =
            "Finds puncta, foci, vesicles and beads, and locates each to a fraction of a voxel.",
        .inputs = {{"image", "Image", Kind::Scalar}},
        .outputs = {{"objects", "Spots", Kind::Shapes}, {"numbers", "Numbers", Kind::NumberList}},
        .params = {polarity, diameter, level},
        .run = run};
}

} // namespace voxcaliper
