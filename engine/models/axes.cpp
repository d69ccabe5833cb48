#include "engine/models/axes.h"

#include "kernels/runtime/error.h"

#include <fmt/ranges.h>

namespace voxcaliper {

namespace tensor_axes {
namespace {

constexpr std::string_view letters = "xyzc";

/// Channels come first, as in PyTorch, unless only the last axis is short enough for them.
std::string usualAxes(const std::vector<Index>& shape) {
    const auto isFew = [](Index length) { return length >= 1 && length <= 4; };
    const std::size_t rank = shape.size();
    const bool isLast = rank > 2 && isFew(shape.back()) && !isFew(shape[rank > 3 ? 1 : 0]);
    const std::map<std::size_t, std::string> byRank{{2, "yx"},
                                                    {3, isLast ? "yxc" : "cyx"},
                                                    {4, isLast ? "byxc" : "bcyx"},
                                                    {5, isLast ? "bzyxc" : "bczyx"}};
    return byRank.contains(rank) ? byRank.at(rank) : "";
}

bool namesAnImage(std::string axes, std::size_t rank) {
    std::ranges::sort(axes);
    return axes.size() == rank && axes.find("xy") != std::string::npos &&
           std::ranges::includes(std::string_view("bcxyz"), axes);
}

} // namespace
} // namespace tensor_axes

void fitInput(ModelDescription& described, const std::vector<std::vector<Index>>& shapes,
              Index channels, const Size3& size) {
    using namespace tensor_axes;
    if (shapes.size() != 1) {
        throw Error(
            fmt::format("The network has {} inputs, and Model feeds it one image.", shapes.size()));
    }
    const std::vector<Index>& shape = shapes.front();
    std::string& axes = described.inputAxes =
        described.inputAxes.empty() ? usualAxes(shape) : described.inputAxes;
    if (!namesAnImage(axes, shape.size()) || (axes.front() == 'b' && shape.front() > 1)) {
        throw Error(fmt::format("The network's input of [{}] is not one 2D or 3D image.",
                                fmt::join(shape, ", ")));
    }
    if (axes.find('z') != std::string::npos && size[2] == 1 && shape[axes.find('z')] != 1) {
        throw Error("The network is for volumes, and this image is 2D.");
    }
    const Index wanted = axes.find('c') == std::string::npos ? 1 : shape[axes.find('c')];
    if (wanted > 0 && wanted != channels) {
        throw Error(fmt::format("The network takes {} channel{}, and the image has {}.{}", wanted,
                                wanted > 1 ? "s" : "", channels,
                                wanted == 1 ? " Choose one under Channel (--channel)." : ""));
    }
    for (int axis = 0; axis < 3; ++axis) {
        const std::size_t place = axes.find(letters[axis]);
        if (place == std::string::npos || shape[place] > 0) {
            described.least.at(axis) = place == std::string::npos ? 1 : shape[place];
            described.step.at(axis) = 0;
        }
    }
}

TensorLayout::TensorLayout(const std::string& axes, const std::vector<Index>& shape) {
    Index stride = 1;
    for (std::size_t i = axes.size(); i-- > 0; stride *= shape[i]) {
        if (const std::size_t own = tensor_axes::letters.find(axes[i]);
            own != std::string_view::npos) {
            lengths.at(own) = shape[i];
            strides.at(own) = stride;
        }
    }
}

TensorLayout outputLayout(const ModelDescription& described, const std::vector<Index>& shape) {
    std::string axes = described.outputAxes.empty() ? described.inputAxes : described.outputAxes;
    if (shape.size() + 1 == axes.size()) {
        std::erase(axes, 'c');
    }
    if (!tensor_axes::namesAnImage(axes, shape.size()) || std::ranges::count(shape, 0) > 0) {
        throw Error(fmt::format("The network's output of [{}] is no image. Model runs networks "
                                "that give a value for each voxel.",
                                fmt::join(shape, ", ")));
    }
    return {axes, shape};
}

} // namespace voxcaliper
