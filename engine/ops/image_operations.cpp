#include "engine/ops/image_operations.h"

namespace voxcaliper {

void addImageOperations(Registry& registry) {
    registry.add("Filter or crop", {smoothOperation()});
    registry.add("Filter or crop", filterOperations());
    registry.add("Filter or crop", derivativeOperations());
    registry.add("Filter or crop", arithmeticOperations());
    registry.add("Filter or crop", reshapingOperations());
    registry.add("Register", {registerOperation(), sectionsOperation()});
    registry.add("Make a mask", {thresholdOperation(), betweenOperation(), localOperation(),
                                 labelOperation(), nonZeroOperation()});
    registry.add("Make a mask", structureOperations());
    registry.add("Make a mask", {classifyOperation()});
    registry.add("Change a mask", morphologyOperations());
    registry.add("Change a mask", combiningOperations());
    registry.add("Change a mask", {withinOperation(), alignOperation()});
    registry.add("Find objects", pieceOperations());
    registry.add("Find objects", {splitOperation(), circlesOperation(), suppressOperation()});
    registry.add("Find objects", {nucleiOperation(), watershedOperation(), spotsOperation()});
    registry.add("Find objects", {superpixelOperation()});
    registry.add("Measure", {distanceOperation(), thicknessOperation(), marginOperation()});
    registry.add("Measure", comparingOperations());
    registry.add("Measure", {measureOperation(), countOperation()});
    registry.add("Measure", drawnOperations());
    registry.add("Measure", {skeletonOperation(), vesselOperation(), boneOperation()});
    registry.add("Measure", colocalisingOperations());
    registry.add("Work with objects", gateOperations());
    registry.add("Work with objects", {computeOperation()});
    registry.add("Work with objects", relatingOperations());
    registry.add("Work with objects", {ringOperation(), textureOperation(), trackOperation()});
}

} // namespace voxcaliper
