#pragma once

#include "engine/data/image.h"
#include "engine/data/model.h"
#include "kernels/forest/forest.h"

namespace voxcaliper {

/// But for opacity. Throws Error for more than a classifier takes.
int channelsToClassify(const Image& image);

/// What a classifier's features depend on.
struct ImageKind {
    int channels = 0;
    bool isVolume = false;
    /// Of whole numbers; 0 for floats.
    int bits = 0;
    /// The finest spacing; 0 where the image is not calibrated.
    double voxelMm = 0;

    /// By channel, the 2nd, 50th and 98th percentile. Empty where the values have a unit.
    std::vector<std::array<double, 3>> tones;

    static ImageKind of(const Device& device, const Image& image);

    /// By channel, how much brighter it is than the other. A change of the detector's offset moves
    /// all tones alike, and a change of the specimen only some, so this is the least of their
    /// moves.
    std::array<float, kernels::mostFeatureChannels> offsetsFrom(const ImageKind& other) const;

    /// Whether the same values mean the same in both.
    bool suits(const ImageKind& other) const;
    /// Such as "a 16-bit volume of 2 channels".
    std::string inWords() const;
};

struct Classifier {
    kernels::Forest forest;
    /// Of its classes, from 1 on.
    std::vector<std::string> names;
    ImageKind images;

    /// Throws Error, with the cause, for a model of another kind, or one whose parts do not fit.
    static Classifier of(const Model& model);
    Model stored() const;
};

} // namespace voxcaliper
