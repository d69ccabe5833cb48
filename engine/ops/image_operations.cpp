#include "engine/ops/image_operations.h"

namespace voxcaliper {

void addImageOperations(Registry& registry) {
    registry.add("Filter", {smoothOperation()});
    registry.add("Filter", filterOperations());
    registry.add("Filter", reshapingOperations());
    registry.add("Make a mask", {thresholdOperation(), betweenOperation(), localOperation(),
                                 labelOperation(), nonZeroOperation()});
    registry.add("Make a mask", structureOperations());
    registry.add("Change a mask", morphologyOperations());
    registry.add("Change a mask", combiningOperations());
    registry.add("Change a mask", {alignOperation()});
    registry.add("Pieces and objects", pieceOperations());
    registry.add("Pieces and objects", {splitOperation(), circlesOperation(), suppressOperation()});
    registry.add("Pieces and objects", {superpixelOperation()});
    registry.add("Measure", {distanceOperation(), thicknessOperation(), marginOperation()});
    registry.add("Measure", comparingOperations());
    registry.add("Measure", {measureOperation(), countOperation()});
    registry.add("Measure", drawnOperations());
}

} // namespace voxcaliper
