#pragma once

#include "engine/graph/operation.h"
#include "engine/registration/registration.h"

/// What the steps that register have in common.
namespace voxcaliper::registration {

/// Shift, rigid and affine, and deformable for a step that `mayBend`.
Param methodParam(const char* initial, bool mayBend);
Param smoothnessParam();
/// For a fit on that grid.
Param leastAgreementParam(const std::function<Geometry(const Context&)>& gridOf);

/// Of a deformable fit, that of its first stage.
Motion motionIn(const Context& context);
/// Nothing unless the method bends.
std::optional<double> smoothnessIn(const Context& context);

/// The image that is moved. Its channels all move, and one is matched.
Port movingPort(std::string key, std::string label);
Image matchedPartOf(const Image& image);

/// A mask that the user may choose, such as the region.
Port optionalMaskPort(std::string key, std::string label);

NamedNumber agreementNumber(const Context& context, double agreement);

/// From the mask at a port, on that grid. Throws Error for an empty "region".
Image distanceFrom(const Context& context, const std::string& port, const Geometry& own);

} // namespace voxcaliper::registration
