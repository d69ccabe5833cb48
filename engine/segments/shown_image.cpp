#include "engine/segments/shown_image.h"

namespace voxcaliper {

ShownImage shownImageIn(const Preview& preview, const Document& document) {
    const Layer& first = *preview.findLayer(Ref(mainRole));
    ShownImage shown{first.image};
    shown.image.hasAlpha = false;
    shown.image.channels.resize(first.image.content == Content::Colour ? 3 : 0);
    for (const Layer& layer : preview.layers) {
        if (layer.origin == mainRole && layer.isShownIn(document) &&
            shown.image.channels.size() < 3) {
            shown.image.channels.push_back(layer.image.channels.front());
            shown.windows.push_back(layer.windowIn(layer.styleIn(document)));
        }
    }
    if (shown.image.channels.empty()) {
        shown.image.channels = {first.image.channels.front()};
    }
    shown.windows.resize(shown.image.channels.size(), first.windowIn(first.styleIn(document)));
    return shown;
}

ShownImage firstShown(Image image, const Device& device) {
    image.channels.resize(
        std::min<std::size_t>(image.channels.size() - (image.hasAlpha ? 1 : 0), 3));
    image.hasAlpha = false;
    ShownImage shown{image};
    for (const ChannelPtr& own : image.channels) {
        const ChannelPtr values =
            image.content == Content::Colour ? asScalar(device, image).channels.front() : own;
        shown.windows.push_back(firstWindow(image, *values->summary(device)));
    }
    return shown;
}

} // namespace voxcaliper
