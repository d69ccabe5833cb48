#include "engine/catalog.h"

#include "engine/ops/image_operations.h"

namespace voxcaliper {

Operation paintedOperation();
Operation editMaskOperation();
Operation editLabelsOperation();
Operation modelOperation();
Operation steadyOperation();
Operation transformFileOperation();
std::vector<Operation> detectionOperations();

Registry& registry() {
    static Registry all;
    static std::once_flag filled;
    std::call_once(filled, [] {
        addImageOperations(all);
        all.add("Register", {steadyOperation()});
        all.add("Register", transformingOperations());
        all.add("Register", {transformFileOperation()});
        all.add("Make a mask", pointingOperations());
        all.add("Make a mask", {modelOperation()});
        all.add("Change a mask", {editMaskOperation()});
        all.add("Find objects", {paintedOperation(), editLabelsOperation()});
        all.add("Detections", detectionOperations());
    });
    return all;
}

} // namespace voxcaliper
