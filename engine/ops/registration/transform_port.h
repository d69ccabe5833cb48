#pragma once

#include "engine/graph/port.h"
#include "engine/registration/transform.h"

namespace voxcaliper {

inline Port transformPort() {
    return {.key = "transform",
            .label = "Transform",
            .kind = Kind::Handle,
            .type = Transform::typeName,
            .request = "This step needs a transform. Add the step Register, or Transform from a "
                       "file, before it."};
}

} // namespace voxcaliper
