#include "ui/views/picking.h"

#include "engine/data/grids.h"

namespace voxcaliper::ui {

namespace picking {
namespace {

/// Of several, the lowest rank wins, and then the nearest.
struct Hit {
    enum Rank { Opaque, Translucent, Brightest } rank = Opaque;
    double along = 0;
    Pick pick;

    bool operator<(const Hit& other) const {
        return std::pair(rank, along) < std::pair(other.rank, other.along);
    }
};

bool isKept(const Subject& subject, const Sight& sight, const Vec3& position) {
    const Vec3 voxel = subject.grid.indexOf(position);
    const std::optional<Bounds>& crop = subject.viewing.crop;
    return dot(sight.cutNormal, position - sight.cutPoint) <= 0 &&
           (!crop || crop->with({voxel, voxel}) == *crop);
}

/// Calls `visit(along, voxel, thickness)` for each voxel that the sight passes, until it returns
/// true.
void march(const Subject& subject, const Sight& sight, const Geometry& grid, const auto& visit) {
    const double radius = length(grid.corners().front() - grid.centre());
    const double nearest = std::max(dot(grid.centre() - sight.eye, sight.direction) - radius, 0.0);
    const double across = distanceAcross(grid, sight.direction);
    constexpr int stepsPerVoxel = 4;
    std::optional<Voxel> last;
    for (Index i = 0; i < std::llround(2 * radius / across * stepsPerVoxel); ++i) {
        const double along = nearest + static_cast<double>(i) * across / stepsPerVoxel;
        const Vec3 position = sight.eye + sight.direction * along;
        const std::optional<Voxel> voxel =
            isKept(subject, sight, position) ? grid.voxelAt(position) : std::nullopt;
        if (std::exchange(last, voxel) != voxel && voxel &&
            visit(along, *voxel, across / radius / 2)) {
            return;
        }
    }
}

/// 0 where it has nothing.
double opacityOf(const SceneLayer& layer, double value) {
    if (std::isnan(value) || (value == 0 && layer.content != Content::Clearance)) {
        return 0;
    }
    return layer.style.isLabels ? layer.palette->ofLabel(value)[3] : layer.style.surfaceOpacity;
}

void addHits(const Subject& subject, const Sight& sight, const SceneLayer& layer,
             std::vector<Hit>& hits) {
    const Geometry& grid = layer.geometry;
    const bool isRegion = layer.style.isLabels || layer.isMeasurement();
    double seenThrough = 1;
    double highest = layer.palette->volumeRange.low;
    std::optional<Hit> brightest;
    march(subject, sight, grid, [&](double along, const Voxel& voxel, double shareOfDiagonal) {
        constexpr double slabsAlongDiagonal = 400;
        const double value = layer.values->valueAt(linearIndex(grid.size, voxel));
        const Pick pick{grid.positionOf(asPoint(voxel)), layer.ref,
                        layer.style.isLabels ? value : 0};
        double opacity = 0;
        if (isRegion) {
            opacity = opacityOf(layer, value);
        } else if (!layer.palette->isProjection) {
            seenThrough *= std::pow(1 - layer.palette->volumeOpacityAt(value) * layer.style.opacity,
                                    shareOfDiagonal * slabsAlongDiagonal);
            opacity = seenThrough < 0.5 ? 1 : 0;
        } else if (value > highest) {
            highest = value;
            brightest = {Hit::Brightest, along, pick};
        }
        if (opacity > 0) {
            hits.push_back({opacity < 1 ? Hit::Translucent : Hit::Opaque, along, pick});
        }
        return opacity >= 1;
    });
    if (brightest) {
        hits.push_back(*brightest);
    }
}

void addHits(const Subject& subject, const Sight& sight, const Shapes& balls,
             std::vector<Hit>& hits) {
    for (std::size_t row = 0; row < balls.size(); ++row) {
        const Vec3 centre =
            subject.grid.positionOf(carriedOver(balls.centres[row], balls.grid, subject.grid));
        const double along = dot(centre - sight.eye, sight.direction);
        const double square = std::pow(balls.radii[row] * unitRatio(balls.grid, subject.grid), 2) -
                              std::pow(length(sight.eye + sight.direction * along - centre), 2);
        if (square > 0 && along > 0 && !balls.look(row).isAid && isKept(subject, sight, centre)) {
            hits.push_back({Hit::Opaque, along - std::sqrt(square), {centre}});
        }
    }
}

} // namespace
} // namespace picking

std::optional<Pick> pickIn(const Subject& subject, const Sight& sight) {
    std::vector<picking::Hit> hits;
    for (const SceneLayer& layer : subject.layers | std::views::reverse) {
        if (layer.isIn3d()) {
            picking::addHits(subject, sight, layer, hits);
        }
    }
    for (const SceneShapes& each : subject.shapes) {
        if (each.shapes->form == Shapes::Form::Balls) {
            picking::addHits(subject, sight, *each.shapes, hits);
        }
    }
    const auto best = std::ranges::min_element(hits, std::less());
    return best == hits.end() ? std::nullopt : std::optional(best->pick);
}

} // namespace voxcaliper::ui
