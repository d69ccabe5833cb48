#pragma once

#include "engine/data/image.h"
#include "engine/data/model.h"
#include "kernels/forest/forest.h"

namespace voxcaliper {

/// What a classifier's features depend on.
struct ImageKind {
    int channels = 0;
    bool isVolume = false;
    /// Of whole numbers; 0 for floats.
    int bits = 0;
    /// The finest spacing; 0 where the image is not calibrated.
    double voxelMm = 0;

    static ImageKind of(const Image& image);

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
