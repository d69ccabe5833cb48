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

const std::vector<Operation>& catalog() {
    static const std::vector<Operation> operations{
        smoothOperation(),   thresholdOperation(), labelOperation(),    nonZeroOperation(),
        distanceOperation(), circlesOperation(),   suppressOperation(), countOperation(),
    };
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
