#include "engine/data/image.h"

#include "engine/data/chunks.h"
#include "kernels/convert/convert.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

// Air is a peak, with little just below it.
bool Summary::isPaddedCt() const {
    constexpr double highestAir = -900;
    constexpr double highestPadding = -1500;
    Index air = 0;
    Index below = 0;
    for (Index bin = 0; bin < std::ssize(histogram.counts); ++bin) {
        if (const double value = histogram.centre(bin);
            value > highestPadding && value < highestAir) {
            (value < lowestAir ? below : air) += histogram.counts[bin];
        }
    }
    return statistics.minimum < highestPadding && air > std::max(statistics.count / 20, 3 * below);
}

Channel::Channel(Buffer buffer, PixelType type)
    : type_(type), count_(buffer.bytes() / bytesPerPixel(type)) {
    Buffer& home = buffer.isOnCard() ? card_ : host_;
    home = std::move(buffer);
}

Buffer Channel::onHost() const {
    const std::scoped_lock lock(mutex_);
    return host_;
}

Buffer Channel::onCard() const {
    const std::scoped_lock lock(mutex_);
    return card_;
}

// Copies and summaries are made outside the lock, so that the GUI thread never waits for one.
// Where two threads race, the first to finish is kept.
Pixels Channel::pixels(const Device& device) const {
    if (const auto own = chunks(); own && !onHost()) {
        checkSize(own->size());
        const Buffer whole = own->levels.front().read({{}, own->size()});
        const std::scoped_lock lock(mutex_);
        host_ = host_ ? host_ : whole;
    }
    Buffer wanted = device.isCuda() ? onCard() : onHost();
    if (!wanted) {
        if (device.isCuda()) {
            const Buffer host = onHost();
            wanted = device.upload(host.data(), host.bytes());
            device.finish();
        } else {
            const Buffer card = onCard();
            wanted = device.allocateBytes(card.bytes());
            card.read(wanted.data(), 0, card.bytes());
        }
        const std::scoped_lock lock(mutex_);
        Buffer& home = device.isCuda() ? card_ : host_;
        if (!home) {
            home = wanted;
        }
        wanted = home;
    }
    return {wanted.data(), type_, count_};
}

kernels::Statistics Channel::statistics(const Device& device) const {
    if (const std::scoped_lock lock(mutex_); statistics_) {
        return *statistics_;
    }
    const kernels::Statistics made = statisticsWithin(device, kernels::finiteValues);
    const std::scoped_lock lock(mutex_);
    return statistics_.emplace(made);
}

std::shared_ptr<const Summary> Channel::summary(const Device& device) const {
    if (const std::scoped_lock lock(mutex_); summary_) {
        return summary_;
    }

    const kernels::Statistics all = statistics(device);
    const ValueRange range = all.count > 0 ? ValueRange{all.minimum, all.maximum} : ValueRange{};
    auto made = std::make_shared<const Summary>(Summary{all, histogramWithin(device, range)});
    const std::scoped_lock lock(mutex_);
    if (!summary_) {
        summary_ = std::move(made);
    }
    return summary_;
}

double Channel::valueAt(Index index) const {
    Buffer buffer = onHost() ? onHost() : onCard();
    if (!buffer) {
        try {
            std::tie(buffer, index) = blockAround(index);
        } catch (const Error&) {
            return NAN;
        }
    }
    return visitPixels(nullptr, type_, [&]<class T>(const T*) {
        T value{};
        buffer.read(&value, index * Index{sizeof(T)}, sizeof(T));
        return static_cast<double>(value);
    });
}

Image channelOf(const Image& image, int channel) {
    Image one = image;
    one.channels = {image.channels.at(channel)};
    one.channelNames.clear();
    one.channelColours.clear();
    if (channel < std::ssize(image.channelColours)) {
        one.channelColours = {image.channelColours[channel]};
    }
    one.hasAlpha = false;
    one.mainChannel.reset();
    one.paletteIndices.reset();
    one.segmentation.reset();
    if (image.content == Content::Colour) {
        one.content = Content::Intensity;
    } else if (image.segmentation) {
        Segmentation layer{.fields = image.segmentation->fields};
        for (const Segment& segment : image.segmentation->segments) {
            if (segment.layer == channel) {
                layer.segments.emplace_back(segment).layer = 0;
            }
        }
        one.segmentation = std::make_shared<Segmentation>(std::move(layer));
    }
    return one;
}

Image asFloat(const Device& device, const Image& image) {
    if (image.type() == PixelType::Float32) {
        return image;
    }
    if (image.isChunked()) {
        return mapped({channelOf(image, 0)},
                      [](const auto& parts) { return asFloat({}, parts[0]); });
    }
    ImageDraft<float> converted(device, image.geometry);
    kernels::toFloat(device, image.pixels(device), converted.data());
    Image floats = std::move(converted).finish(Content::Intensity, image.valueUnit);
    floats.hasBlanksElsewhere = image.hasBlanksElsewhere;
    return floats;
}

Image asScalar(const Device& device, const Image& image) {
    if (image.content != Content::Colour) {
        return channelOf(image, 0);
    }
    if (image.isChunked()) {
        return mapped({image}, [](const auto& parts) { return asScalar({}, parts[0]); });
    }
    ImageDraft<float> grey(device, image.geometry);
    kernels::luminance(device,
                       {image.channels[0]->pixels(device), image.channels[1]->pixels(device),
                        image.channels[2]->pixels(device)},
                       grey.data());
    return std::move(grey).finish(Content::Intensity);
}

} // namespace voxcaliper
