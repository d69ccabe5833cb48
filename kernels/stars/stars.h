#pragma once

#include "kernels/network/network.h"
#include "kernels/runtime/pixels.h"
#include "kernels/runtime/voxel_box.h"
#include "kernels/stars/star.h"

/// Finds star-convex objects with a network, after Schmidt et al. 2018 (StarDist). The network sees
/// cells of 2 x 2 pixels, and gives each a logit and the lengths of its rays.
namespace voxcaliper::kernels {

/// A cell holds four planes of 2 x 2 pixels: fluorescence, and the red, green and blue of a stain.
constexpr int starInputChannels = 16;

struct StarModel {
    Network body{starInputChannels};
    /// For the logit and then each ray, in 256ths: the bias, the scale, and words of four weights.
    std::vector<std::int32_t> head;

    /// After the last layer. Throws Error where the filters do not fit it.
    void setHead(const Filters& filters);
};

/// An image, and how its values are stretched so that objects are bright and reach about 1.
struct StarImage {
    /// One plane of fluorescence, or three of a stain.
    std::array<Pixels, 3> planes;
    bool isStained;
    Size3 size;
    float zero;
    float gain;
    /// The voxels that the planes have. They must include all that is looked at.
    VoxelBox held{{}, size};
};

/// A part of one slice, as the network is to see it.
struct StarView {
    int slice = 0;
    /// Its first pixel of the image.
    std::array<int, 2> origin{};
    /// The view's pixels for each of the image's.
    std::array<float, 2> zoom{1, 1};
    /// In the view's pixels.
    std::array<int, 2> size{};
    /// The cells that are searched. Where they are not all, see `StarMargin`.
    std::array<int, 2> firstCell{};
    std::array<int, 2> cells{(size[0] + 1) / 2, (size[1] + 1) / 2};
};

/// Some of a view's cells give the candidates of all, except within `cells` of where they are cut
/// off, if they start at a multiple of `period`.
struct StarMargin {
    int cells;
    int period;
};

StarMargin starMarginOf(const StarModel& model);

/// Below this probability there are no candidates.
constexpr double leastStarProbability = 0.1;

/// One star for each peak of the probability, by view and then in raster order. Their places are in
/// their views' pixels.
struct StarCandidates {
    std::vector<Star> stars;
    std::vector<float> logits;
    std::vector<std::int32_t> slices;
    /// Pairs with no real dip of the probability between them, which are lobes of one object.
    std::vector<std::array<std::int32_t, 2>> lobes;
};

/// The result does not depend on `tileCells`, which only bounds the memory.
StarCandidates findStars(const Device& device, const StarModel& model, const StarImage& image,
                         const std::vector<StarView>& views, int tileCells = 1280);

/// The stretched values in blocks of about `side` x `side` pixels, as far as they are held. They
/// add up over the parts of an image.
std::vector<int> blockSumsOf(const Device& device, const StarImage& image, int side);

/// The middle of the block whose sum is highest.
Voxel brightestBlock(const std::vector<int>& sums, const Size3& size, int side);

} // namespace voxcaliper::kernels
