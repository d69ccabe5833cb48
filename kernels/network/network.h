#pragma once

#include "kernels/runtime/device.h"

#include <span>

/// Convolutional networks in integers, so that both back ends give the same bytes. Activations run
/// from 0 to 127, with a cell's channels side by side.
namespace voxcaliper::kernels {

/// A channel's output is (its sum + bias) * scale / 2^22, with halves rounded up.
struct Filters {
    /// By channel, then y, x and input channel.
    std::span<const std::int8_t> weights;
    std::span<const std::int32_t> biases;
    std::span<const std::int32_t> scales;
};
constexpr int filterShift = 22;

/// Throws Error unless they have these numbers of entries, and no sum can overflow.
void checkFilters(const Filters& filters, Index channels, Index weightsEach);

/// Tensor 0 is the input, and tensor k the output of the kth layer. Zeros lie around each.
struct NetworkLayer {
    int reads = 0;
    /// Added before the output is clipped; 0 for none. It may have half the resolution.
    int adds = 0;
    int channels = 0;
    /// Along each axis: 1 or 3.
    int taps = 3;
    int stride = 1;
};

class Network {
public:
    explicit Network(int inputChannels) : tensors_{{.layer = {.channels = inputChannels}}} {}

    /// Throws Error for a layer that does not fit those before it, or its filters.
    void add(const NetworkLayer& layer, const Filters& filters);

    int channels() const { return tensors_.back().layer.channels; }
    /// How often the last tensor's resolution has been halved.
    int level() const { return tensors_.back().level; }
    /// A tile that starts at a multiple of this many cells gives the whole image's values, but for
    /// those within `reach` of where it was cut.
    int period() const;
    int reach() const { return tensors_.back().reach; }

    /// For `run`.
    Buffer weightsOn(const Device& device) const { return device.upload(words_); }
    Buffer run(const Device& device, const Buffer& weights, Buffer input, int width,
               int height) const;

private:
    struct Tensor {
        NetworkLayer layer;
        int level = 0;
        int reach = 0;
        Index firstWord = 0;
        std::size_t lastReader = 0;
    };

    std::vector<Tensor> tensors_;
    std::vector<std::int32_t> words_;
};

} // namespace voxcaliper::kernels
