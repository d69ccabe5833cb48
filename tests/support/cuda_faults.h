#pragma once

namespace voxcaliper::testing {

enum class CudaFault {
    /// No texture can be shared with CUDA.
    Registration,
    /// Every launch, copy, allocation and wait fails, as after an illegal address.
    Fatal
};

/// While it lives, the product's calls to CUDA fail on their way to the driver. The card itself
/// must come to no harm: after a real illegal address, other programs' frames have taken seconds.
class InjectedFault {
public:
    explicit InjectedFault(CudaFault fault);
    ~InjectedFault();
    InjectedFault(const InjectedFault&) = delete;
    InjectedFault& operator=(const InjectedFault&) = delete;
};

} // namespace voxcaliper::testing
