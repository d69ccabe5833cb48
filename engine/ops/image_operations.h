#pragma once

#include "engine/graph/registry.h"

namespace voxcaliper {

/// Those that need no library for files or windows.
void addImageOperations(Registry& registry);

// Each is defined in the folder of its family.
Operation smoothOperation();
Operation thresholdOperation();
Operation labelOperation();
Operation nonZeroOperation();
Operation distanceOperation();
Operation circlesOperation();
Operation suppressOperation();
Operation countOperation();
Operation betweenOperation();
Operation localOperation();
Operation splitOperation();
Operation thicknessOperation();
Operation marginOperation();
Operation alignOperation();
Operation vesselOperation();
Operation measureOperation();
Operation superpixelOperation();
Operation nucleiOperation();
Operation watershedOperation();
Operation spotsOperation();
Operation classifyOperation();
Operation withinOperation();
Operation skeletonOperation();
Operation boneOperation();
Operation computeOperation();
Operation ringOperation();
Operation textureOperation();
Operation trackOperation();
Operation registerOperation();
Operation sectionsOperation();
std::vector<Operation> transformingOperations();
std::vector<Operation> pointingOperations();
std::vector<Operation> derivativeOperations();
std::vector<Operation> arithmeticOperations();
std::vector<Operation> gateOperations();
std::vector<Operation> relatingOperations();
std::vector<Operation> colocalisingOperations();
std::vector<Operation> filterOperations();
std::vector<Operation> reshapingOperations();
std::vector<Operation> structureOperations();
std::vector<Operation> morphologyOperations();
std::vector<Operation> combiningOperations();
std::vector<Operation> comparingOperations();
std::vector<Operation> pieceOperations();
std::vector<Operation> drawnOperations();

} // namespace voxcaliper
