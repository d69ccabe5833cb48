#include "engine/graph/channels.h"

#include "engine/data/text.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <ranges>

namespace voxcaliper {

std::string channelName(const Image& image, int channel) {
    if (channel < std::ssize(image.channelNames) && !image.channelNames[channel].empty()) {
        return image.channelNames[channel];
    }
    if (image.hasAlpha && channel + 1 == std::ssize(image.channels)) {
        return "Alpha";
    }
    if (image.content == Content::Colour && channel < 3) {
        return std::array{"Red", "Green", "Blue"}.at(channel);
    }
    return fmt::format("{} {}", image.segmentation ? "Layer" : "Channel", channel);
}

std::string channelChoice(const Image& image, int channel) {
    const std::string name = channelName(image, channel);
    const bool isDistinct = std::ranges::count(image.channelNames, name) == 1 &&
                            name.find_first_not_of("0123456789") != std::string::npos;
    return isDistinct ? name : std::to_string(channel);
}

int channelChosenBy(const Image& image, const std::string& choice, const std::string& imageName) {
    const auto all = std::views::iota(0, static_cast<int>(image.channels.size()));
    const auto nameOf = [&](int channel) { return channelName(image, channel); };
    const auto numberOf = [](int channel) { return std::to_string(channel); };
    if (const auto numbered = std::ranges::find(all, choice, numberOf); numbered != all.end()) {
        return *numbered;
    }
    if (std::ranges::count(all, choice, nameOf) == 1) {
        return *std::ranges::find(all, choice, nameOf);
    }
    throw Error(fmt::format("\"{}\" has no channel \"{}\"; its channels are: {}.", imageName,
                            choice, listed(all, [&](int channel) {
                                return fmt::format("{} ({})", channel, nameOf(channel));
                            })));
}

} // namespace voxcaliper
