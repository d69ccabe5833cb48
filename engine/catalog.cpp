#include "engine/catalog.h"

#include "engine/ops/image_operations.h"

namespace voxcaliper {

Operation paintedOperation();
std::vector<Operation> detectionOperations();

Registry& registry() {
    static Registry all;
    static std::once_flag filled;
    std::call_once(filled, [] {
        addImageOperations(all);
        all.add("Find objects", {paintedOperation()});
        all.add("Detections", detectionOperations());
    });
    return all;
}

} // namespace voxcaliper
