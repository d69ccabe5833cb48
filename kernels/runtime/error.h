#pragma once

#include <stdexcept>

namespace voxcaliper {

/// A failure whose message is a sentence that the user can act on.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class OutOfMemory : public Error {
public:
    using Error::Error;
};

/// The card lacks the memory for this work; the CPU may still manage it.
class OutOfDeviceMemory : public OutOfMemory {
public:
    using OutOfMemory::OutOfMemory;
};

/// CUDA cannot be trusted for the rest of this process, and what is on the card is lost.
class CardFailure : public Error {
public:
    using Error::Error;
};

/// Unwinds work that is no longer wanted. An outcome, not an error.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "Cancelled."; }
};

} // namespace voxcaliper
