#include "engine/registration/fitting.h"
#include "engine/registration/registration.h"
#include "kernels/registration/field.h"

namespace voxcaliper::registration {

namespace {

/// With a voxel at the middle of each block.
Geometry gridOfBlocks(Geometry grid, const Place& blockSize) {
    grid.origin = grid.positionOf(
        (asPoint({blockSize[0], blockSize[1], blockSize[2]}) - Vec3{1, 1, 1}) * 0.5);
    for (int axis = 0; axis < 3; ++axis) {
        grid.size[axis] = divideRoundingUp(grid.size[axis], blockSize[axis]);
        grid.spacing[axis] *= blockSize[axis];
    }
    return grid;
}

/// The field at the voxels of another grid, with its vectors passed through a matrix.
ImageDraft<float> fieldOn(const Device& device, const Image& field, const Geometry& grid,
                          const Affine& matrix) {
    kernels::Mapping mapping = Transform{.field = field}.mapping(device, grid, {});
    mapping.affine = {};
    mapping.perShift = matrix.columns;
    ImageDraft<float> draft(device, grid, 3);
    kernels::mappedPlaces(device, mapping, grid.size,
                          {draft.data(0), draft.data(1), draft.data(2)});
    return draft;
}

/// Adds a bump for each landmark that the field misses by more than a hand does.
void meetLandmarks(const Device& device, Transform& transform, std::span<const PointPair> landmarks,
                   double slack) {
    const Geometry grid = transform.field.geometry;
    const Affine back = transform.affine.inverse();
    std::array<std::vector<float>, 3> parts;
    for (int part = 0; part < 3; ++part) {
        const auto* values =
            static_cast<const float*>(transform.field.channels[part]->pixels({}).data);
        parts[part].assign(values, values + voxelCount(grid.size));
    }
    for (const PointPair& landmark : landmarks) {
        const Vec3 miss = back(landmark.to) - back(transform(landmark.from));
        const double width = std::max(3 * length(miss), 3 * grid.coarsestSpacing());
        device.checkpoint(0);
        for (Index i = 0; i < voxelCount(grid.size) && length(miss) > slack; ++i) {
            const double apart =
                length(grid.positionOf(asPoint(voxelAt(grid.size, i))) - landmark.from) / width;
            for (int part = 0; part < 3 && apart < 5; ++part) {
                parts[part][i] += static_cast<float>(miss[part] * std::exp(-apart * apart / 2));
            }
        }
        for (int part = 0; part < 3; ++part) {
            transform.field.channels[part] =
                std::make_shared<Channel>(Device().upload(parts[part]), PixelType::Float32);
        }
    }
}

/// Changes the field as vectors in the voxels of a grid, and leaves it unfolded.
void changeField(const Device& device, Transform& transform, const Geometry& grid,
                 const Place& blockSize,
                 const std::function<void(const kernels::FieldParts&)>& change) {
    const Geometry blocks = gridOfBlocks(grid, blockSize);
    const Affine placing = Affine::placing(grid);
    ImageDraft<float> field = fieldOn(device, transform.field, blocks, placing.inverse());
    const kernels::FieldParts parts{field.data(0), field.data(1), field.data(2)};
    change(parts);
    kernels::unfoldField(device, blocks.size, asPoint({blockSize[0], blockSize[1], blockSize[2]}),
                         parts);
    transform.field = fieldOn(device, std::move(field).finish(Content::Intensity), blocks, placing)
                          .finish(Content::Intensity);
}

} // namespace

Transform fitField(Pair& pair, const Affine& affine, double smoothness,
                   std::span<const PointPair> landmarks) {
    const bool isVolume = pair.box.isVolume();
    const Geometry part = pair.overlap(affine);
    const double finest = pair.finestSide(part, isVolume ? 2.5e6 : 1e6);
    constexpr double ratio = 1.5;
    constexpr int rounds = 2;
    const double coarsest = sideFor(part, isVolume ? 3e4 : 1e4);
    const int across = isVolume ? 2 : 10;
    const Place blockSize{across, across, isVolume ? across : 1};
    Transform transform{.affine = affine};
    for (int level = std::max(
             0, static_cast<int>(std::lround(std::log(coarsest / finest) / std::log(ratio))));
         level >= 0; --level) {
        const double side = finest * std::pow(ratio, level);
        const Geometry grid = coarsened(part, side);
        const View fixed = pair.fixed.view(side, grid, {});
        // By the last level little is left to be misled by, so the field may follow more closely.
        const double width = level == 0 ? 0.7 * smoothness : smoothness;
        const auto sigmaAlong = [&](int axis) {
            return width * grid.finestSpacing() / grid.spacing[axis];
        };
        for (int round = 0; round < rounds; ++round) {
            const kernels::BlockMatches matches(pair.device, fixed.described(),
                                                pair.moving.view(side, grid, transform).described(),
                                                blockSize, true);
            changeField(
                pair.device, transform, grid, blockSize, [&](const kernels::FieldParts& field) {
                    kernels::relaxField(pair.device, matches,
                                        {sigmaAlong(0), sigmaAlong(1), sigmaAlong(2)}, field);
                });
        }
        // Twice, since neighbouring bumps disturb each other.
        for (int turn = 0; turn < 2 && !landmarks.empty(); ++turn) {
            meetLandmarks(pair.device, transform, landmarks, 1.5 * grid.coarsestSpacing());
            changeField(pair.device, transform, grid, blockSize, [](const kernels::FieldParts&) {});
        }
    }
    return transform;
}

double leastJacobianOf(const Device& device, const Transform& transform) {
    if (transform.isLinear()) {
        return transform.affine.determinant();
    }
    const Geometry& grid = transform.field.geometry;
    const ImageDraft<float> field =
        fieldOn(device, transform.field, grid, Affine::placing(grid).inverse());
    const Buffer jacobians = device.allocate<float>(voxelCount(grid.size));
    kernels::leastJacobians(device, grid.size, {1, 1, 1},
                            {field.data(0), field.data(1), field.data(2)}, jacobians.data<float>());
    return transform.affine.determinant() *
           kernels::statistics(device,
                               {jacobians.data(), PixelType::Float32, voxelCount(grid.size)})
               .minimum;
}

} // namespace voxcaliper::registration
