#pragma once

#include "engine/annotations/strokes.h"
#include "engine/models/network.h"
#include "engine/models/weights.h"
#include "engine/segments/shown_image.h"

/// Segment Anything 2.1, tiny (Ravi et al., 2024), on the CPU.
namespace voxcaliper {

const Weights& samWeights();

/// Places are in the pixels of a section, whose centres are whole numbers.
struct SamPrompt {
    struct Click {
        kernels::Point place;
        bool isInside = true;

        bool operator==(const Click&) const = default;
    };

    std::vector<Click> clicks;
    /// Two opposite corners.
    std::optional<std::array<kernels::Point, 2>> box;

    bool operator==(const SamPrompt&) const = default;
};

/// The slow part, which every prompt on one section shares. It takes 16 MB.
struct SamEncoding {
    Size3 size;
    std::vector<Tensor> features;
};

constexpr int samCandidates = 3;

/// Masks of the section, `tidied`, the likeliest first.
using SamMasks = std::array<Runs, samCandidates>;

class Sam {
public:
    /// From what `samWeights().read` gives.
    Sam(const std::string& weights, const Device& cpu);

    SamEncoding encode(const ShownImage& shown, const Section& section, const Device& cpu) const;
    SamMasks decode(const SamEncoding& encoding, const SamPrompt& prompt, const Device& cpu) const;

private:
    Network encoder_;
    Network decoder_;
};

/// Without the specks and pinholes of under a two-hundredth of it, unless they were clicked.
Runs tidied(Runs mask, const Size3& size, const SamPrompt& prompt);

/// The first pixel of those that lie farthest from the background and the border.
kernels::Point deepestIn(const Runs& mask, const Size3& size);

/// Carries a mask from its section through those on either side, each time as a box, until the
/// object ends.
Slices followedThroughSlices(const Sam& sam, const ShownImage& shown, const Section& start,
                             const Runs& mask, const Device& cpu);

} // namespace voxcaliper
