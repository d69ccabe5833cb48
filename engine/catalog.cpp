#include "engine/catalog.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

// Each is defined in its file under ops/.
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
Operation measureOperation();
Operation superpixelOperation();
Operation paintedOperation();
std::vector<Operation> filterOperations();
std::vector<Operation> reshapingOperations();
std::vector<Operation> structureOperations(const std::vector<Operation>& ways);
std::vector<Operation> morphologyOperations();
std::vector<Operation> combiningOperations();
std::vector<Operation> comparingOperations();
std::vector<Operation> pieceOperations();
std::vector<Operation> drawnOperations();
std::vector<Operation> detectionOperations();

const std::vector<Operation>& catalog() {
    static const std::vector<Operation> operations = [] {
        std::vector<Operation> all;
        const auto add = [&](const char* group, std::vector<Operation> more) {
            for (Operation& operation : more) {
                operation.group = group;
                all.push_back(std::move(operation));
            }
        };
        add("Filter", {smoothOperation()});
        add("Filter", filterOperations());
        add("Filter", reshapingOperations());
        add("Make a mask", {thresholdOperation(), betweenOperation(), localOperation(),
                            labelOperation(), nonZeroOperation()});
        add("Make a mask", structureOperations(all));
        add("Change a mask", morphologyOperations());
        add("Change a mask", combiningOperations());
        add("Change a mask", {alignOperation()});
        add("Pieces and objects", pieceOperations());
        add("Pieces and objects", {splitOperation(), circlesOperation(), suppressOperation()});
        add("Pieces and objects", {superpixelOperation(), paintedOperation()});
        add("Measure", {distanceOperation(), thicknessOperation(), marginOperation()});
        add("Measure", comparingOperations());
        add("Measure", {measureOperation(), countOperation()});
        add("Measure", drawnOperations());
        add("Detections", detectionOperations());
        return all;
    }();
    return operations;
}

const Operation& operationNamed(std::string_view id) {
    const auto found = std::ranges::find(catalog(), id, &Operation::id);
    if (found == catalog().end()) {
        throw Error(fmt::format("There is no operation \"{}\".", id));
    }
    return *found;
}

} // namespace voxcaliper
