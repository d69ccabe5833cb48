#include "engine/data/grids.h"
#include "engine/graph/pipeline.h"
#include "engine/ops/measures/mask_pair.h"
#include "engine/ops/registration/landmarks.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace align {
namespace {

const Param centre{.key = "centre",
                   .label = "Start from the same centre",
                   .kind = ParamKind::Flag,
                   .help = "Tick this if the second scan is out of view. It is centred on the "
                           "first until you place a landmark pair."};

Image placed(Image image, const Affine& motion, const Geometry& main) {
    Geometry& grid = image.geometry;
    const double scale = unitRatio(grid, main);
    grid.origin = motion(grid.origin * scale) * (1 / scale);
    for (Vec3& axis : grid.axes) {
        axis = motion.turned(axis);
    }
    return image;
}

Values run(Context& context) {
    const HandWork& landmarks = context.handWork("landmarks");
    const Geometry& main = landmarks.grid;
    const Image& given = context.image("mask");
    const double scale = unitRatio(given.geometry, main);
    const std::vector<PointPair> pairs = landmarkPairs(landmarks, inUnitOf(given.geometry, main));
    if (!pairs.empty()) {
        checkScalesCompare(main, given.geometry);
    }
    const Affine motion =
        pairs.empty() && context.flag(centre)
            ? Affine::shift(main.centre() - given.geometry.centre() * scale)
            : rigidFit(pairs, main.isVolume() ? std::nullopt : std::optional(main.axes[2]))
                  .inverse();
    Image mask = placed(given, motion, main);
    if (!pairs.empty()) {
        mask.geometry.frame.clear();
    }
    const Residuals residuals = residualsOf(pairs, main, motion);
    if (pairs.empty() && context.flag(centre)) {
        context.notices.emplace_back("The two images are only centred on each other. Place "
                                     "landmark pairs to register them.");
    } else if (pairs.empty()) {
        context.notices.emplace_back("Nothing is registered yet. Choose the Landmarks tool, and "
                                     "click the same feature in both scans.");
    } else if (!fixesRotation(pairs, main)) {
        context.notices.emplace_back("The rotation is not fixed yet. Place at least three pairs "
                                     "that are not on one line, or two in a 2D image.");
    }
    const Image& scan = context.image("scan");
    return {mask, context.origins.at("scan") == mainRole ? Value() : placed(scan, motion, main),
            residuals.numbers, residuals.lines};
}

} // namespace
} // namespace align

Operation alignOperation() {
    return {.id = "align",
            .label = "Register by landmarks",
            .help = "Moves and rotates a mask and its scan so that pairs of landmarks meet (rigid "
                    "registration).",
            .inputs = {{"mask", "Mask", Kind::Mask}, {"scan", "Its scan", Kind::Picture}},
            .attached = {{.key = "landmarks",
                          .label = "Landmarks",
                          .kind = Kind::HandWork,
                          .isRequired = true}},
            .outputs =
                {{"mask", "Aligned mask", Kind::Mask},
                 {"scan", "Registered scan", Kind::Picture},
                 {"numbers", "Numbers", Kind::NumberList},
                 {.key = "landmarks", .label = "Landmarks", .kind = Kind::Shapes, .isAside = true}},
            .params = {align::centre},
            .tools = {landmarkTool("landmarks")},
            .run = align::run,
            .movesImages = true};
}

} // namespace voxcaliper
