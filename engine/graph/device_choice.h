#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper {

/// For "auto", "cpu" or "cuda". "auto" takes the card where there is a usable one; "cuda" throws
/// Error, with the reason, where there is none. VOXCALIPER_CARD_MB caps the card's memory.
Device chooseDevice(std::string_view choice, int ordinal = 0);

/// Why the latest "auto" gave the CPU, as a sentence; empty where it did not.
std::string whyNoCard();

} // namespace voxcaliper
