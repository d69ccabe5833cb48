#pragma once

#include "kernels/runtime/error.h"

namespace voxcaliper {

/// A step waits for the user's next move. That fails a command, but the window shows no fault.
class Prompt : public Error {
public:
    using Error::Error;
};

} // namespace voxcaliper
