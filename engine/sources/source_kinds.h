#pragma once

#include "engine/graph/evaluator.h"

namespace voxcaliper {

/// What a file holds, as far as that decides which steps suit it.
struct SourceKind {
    enum Content { Photograph, Micrograph, Stack, Scan, Mask, SeveralLabels };

    Ref role;
    Content content = Micrograph;
    int channels = 1;
    bool hasTime = false;
    /// As a distance or thickness map does.
    bool holdsLengths = false;

    bool isMask() const { return content == Mask || content == SeveralLabels; }
};

using SourceKinds = std::vector<SourceKind>;

/// Of the current item's sources, in their order. It reads them.
SourceKinds sourceKindsOf(Evaluator& evaluator);

} // namespace voxcaliper
