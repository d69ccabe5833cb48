#include "kernels/network/convolution.h"
#include "kernels/runtime/error.h"

#include <cstring>

namespace voxcaliper::kernels {

void checkFilters(const Filters& filters, Index channels, Index weightsEach) {
    const auto isBias = [](std::int32_t bias) { return std::abs(Index{bias}) <= 1 << 30; };
    const auto isScale = [](std::int32_t scale) { return scale >= 1 && scale <= 1 << 28; };
    if (std::ssize(filters.weights) != channels * weightsEach ||
        std::ssize(filters.biases) != channels || std::ssize(filters.scales) != channels ||
        !std::ranges::all_of(filters.biases, isBias) ||
        !std::ranges::all_of(filters.scales, isScale)) {
        throw Error("The weights of one of its layers do not fit that layer.");
    }
}

void Network::add(const NetworkLayer& layer, const Filters& filters) {
    constexpr int group = Convolution::group;
    const auto require = [](bool holds) {
        if (!holds) {
            throw Error("Its layers do not fit together, or are past the limits of 64 layers, 512 "
                        "channels and 5 halvings.");
        }
    };
    const auto known = static_cast<int>(tensors_.size());
    require(known <= 64 && layer.reads >= 0 && layer.reads < known && layer.adds >= 0 &&
            layer.adds < known);
    require(layer.channels > 0 && layer.channels <= 512 && layer.channels % group == 0 &&
            (layer.taps == 1 || layer.taps == 3) && (layer.stride == 1 || layer.stride == 2));
    const Tensor read = tensors_[layer.reads];
    Tensor made{layer, read.level + layer.stride / 2, read.reach + (layer.taps / 2 << read.level),
                std::ssize(words_)};
    require(made.level <= 5);
    if (const Tensor& added = tensors_[layer.adds]; layer.adds != 0) {
        const int shift = added.level - made.level;
        require(added.layer.channels == layer.channels && (shift == 0 || shift == 1));
        made.reach = std::max(made.reach, added.reach + (shift << made.level));
        tensors_[layer.adds].lastReader = tensors_.size();
    }
    const Index quads = layer.taps * layer.taps * read.layer.channels / 4;
    checkFilters(filters, layer.channels, 4 * quads);
    words_.resize(made.firstWord + quads * layer.channels);
    for (Index channel = 0; channel < layer.channels; ++channel) {
        for (Index quad = 0; quad < quads; ++quad) {
            const Index place = (channel / group * quads + quad) * group + channel % group;
            std::memcpy(&words_[made.firstWord + place],
                        &filters.weights[4 * (channel * quads + quad)], 4);
        }
    }
    words_.insert(words_.end(), filters.biases.begin(), filters.biases.end());
    words_.insert(words_.end(), filters.scales.begin(), filters.scales.end());
    for (const std::int32_t scale : filters.scales) {
        words_.push_back((1 << 30) / scale);
    }
    tensors_[layer.reads].lastReader = tensors_.size();
    tensors_.push_back(made);
}

int Network::period() const {
    return 1 << std::ranges::max(tensors_, {}, &Tensor::level).level;
}

Buffer Network::run(const Device& device, const Buffer& weights, Buffer input, int width,
                    int height) const {
    std::vector<Buffer> values(tensors_.size());
    values[0] = std::move(input);
    const auto count = static_cast<double>(tensors_.size() - 1);
    for (std::size_t i = 1; i < tensors_.size(); ++i) {
        const NetworkLayer& layer = tensors_[i].layer;
        const Tensor& read = tensors_[layer.reads];
        Convolution work{values[layer.reads].data<std::uint8_t>(),
                         ((width - 1) >> read.level) + 1,
                         ((height - 1) >> read.level) + 1,
                         read.layer.channels,
                         layer,
                         weights.data<std::int32_t>() + tensors_[i].firstWord,
                         layer.adds != 0 ? values[layer.adds].data<std::uint8_t>() : nullptr,
                         layer.adds != 0 ? tensors_[layer.adds].level - tensors_[i].level : 0};
        values[i] = device.allocateBytes(Index{work.width()} * work.height() * layer.channels);
        work.output = values[i].data<std::uint8_t>();
        const Device part =
            device.share(static_cast<double>(i - 1) / count, static_cast<double>(i) / count);
        (device.isCuda() ? convolveOnCuda : convolveOnCpu)(part, work);
        for (std::size_t earlier = 0; earlier < i; ++earlier) {
            values[earlier] = tensors_[earlier].lastReader > i ? values[earlier] : Buffer();
        }
    }
    return values.back();
}

} // namespace voxcaliper::kernels
