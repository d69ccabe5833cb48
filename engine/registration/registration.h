#pragma once

#include "engine/registration/point_fit.h"

/// Finds the transform between two images: a search over turns and shifts at a coarse resolution,
/// a rigid or affine fit to the shifts of small blocks, and a smooth field for what is left.
namespace voxcaliper::registration {

/// What a linear fit may do; each includes the one before.
enum class Motion { Shift, Rigid, Affine };

/// Both images are in one unit, and both or neither are volumes.
struct Problem {
    Image fixed;
    Image moving;
    /// A mask on its grid, of the voxels that count. It is not empty.
    std::optional<Image> inFixed;
    /// On the moving image's grid, the distance from what is left out.
    std::optional<Image> fromLeftOut;
    /// From the fixed image to the moving one.
    std::vector<PointPair> landmarks;
    /// Whether those are enough to start from, in place of a search.
    bool startsFromLandmarks = false;
    /// Where the fit is nearly known, which also saves the search.
    std::optional<Affine> start;
    /// Contrast counts for less where its square is below this, for values from 0 to 1.
    float faintest = 5e-5F;
};

struct LinearFit {
    Affine affine;
    /// See `Agreement::peak`.
    double agreement = 0;
    /// From the landmarks alone, or else centred: what to show where the fit has failed.
    Affine rough;
    /// Of a rigid fit to images that agree only affinely: how far it stays from that fit.
    double leftOver = 0;

    /// Empty for a fit that can be trusted, and otherwise the reason why not.
    std::string flaw(double leastAgreement) const;
};

/// What unrelated images stay below.
double usualLeastAgreement(const Geometry& fixed);

LinearFit fitLinearly(const Device& device, const Problem& problem, Motion motion);

struct BentFit {
    Transform transform;
    /// The fit that it started from, with the better of their agreements. A field brings unrelated
    /// images closer too, so its own counts for two thirds.
    LinearFit linear;
};

/// Adds a field that does not fold. `smoothness` is the width of its smoothing, and usually 1.
BentFit deform(const Device& device, const Problem& problem, const LinearFit& linear,
               double smoothness);

struct SectionFit {
    Transform transform;
    /// The pair that agrees least, and the number of its second section.
    LinearFit worst;
    Index section = 0;
};

/// Registers each slice to the one before, and so all to the first. Without `smoothness` each moves
/// linearly.
SectionFit fitSections(const Device& device, const Image& stack, Motion motion,
                       std::optional<double> smoothness);

/// The least factor by which the transform changes a volume. Above 0, it does not fold.
double leastJacobianOf(const Device& device, const Transform& transform);

} // namespace voxcaliper::registration
