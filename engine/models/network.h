#pragma once

#include "kernels/runtime/device.h"

#include <map>
#include <span>

namespace voxcaliper {

/// The last axis runs fastest.
struct Tensor {
    std::vector<Index> shape;
    std::vector<float> values;
};

/// An ONNX graph on the CPU. Several threads may run it at once. Failures throw Error with the bare
/// cause.
class Network {
public:
    /// `files` are those that its weights lie in, by name; it reads no other. None of the bytes are
    /// needed afterwards.
    Network(std::string_view graph, const std::map<std::string, std::string_view>& files,
            const Device& cpu);
    ~Network();
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;

    /// With -1 for an axis of any length.
    const std::vector<std::vector<Index>>& inputShapes() const { return inputShapes_; }

    /// Gives all outputs, as floats. It reaches the device's checkpoints meanwhile.
    std::vector<Tensor> run(const std::vector<const Tensor*>& inputs, const Device& cpu) const;

private:
    struct Runtime;

    std::unique_ptr<Runtime> runtime_;
    std::vector<std::vector<Index>> inputShapes_;
};

} // namespace voxcaliper
