#include "engine/io/voxels.h"

#include "kernels/runtime/error.h"

#include <utility>

namespace voxcaliper::io {

namespace {

template <class To, class From>
std::vector<ChannelPtr> deinterleave(const From* values, Index count, int components) {
    std::vector<ChannelPtr> channels;
    for (int component = 0; component < components; ++component) {
        const Buffer plane = Device().allocate<To>(count);
        To* output = plane.data<To>();
        for (Index i = 0; i < count; ++i) {
            output[i] = static_cast<To>(values[i * components + component]);
        }
        channels.push_back(std::make_shared<Channel>(plane, pixelTypeOf<To>()));
    }
    return channels;
}

template <class T>
std::vector<ChannelPtr> narrow(const T* values, Index count, int components) {
    const bool fits = std::all_of(values, values + count * components,
                                  [](T value) { return std::in_range<std::int32_t>(value); });
    return fits ? deinterleave<std::int32_t>(values, count, components)
                : deinterleave<double>(values, count, components);
}

ChannelPtr oriented(const Channel& channel, const Size3& size, int orientation) {
    const bool swapsAxes = orientation >= 5;
    const bool mirrorsX = orientation == 2 || orientation == 3 || orientation >= 7;
    const bool mirrorsY =
        orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    const Size3 turned = swapsAxes ? Size3{size[1], size[0], size[2]} : size;
    const Buffer output = Device().allocateBytes(voxelCount(size) * bytesPerPixel(channel.type()));
    visitPixels(channel.pixels({}), [&]<class T>(const T* values) {
        for (Index row = 0; row < size[1] * size[2]; ++row) {
            const Index y = mirrorsY ? size[1] - 1 - row % size[1] : row % size[1];
            for (Index i = 0; i < size[0]; ++i) {
                const Index x = mirrorsX ? size[0] - 1 - i : i;
                const Voxel to{swapsAxes ? y : x, swapsAxes ? x : y, row / size[1]};
                output.data<T>()[linearIndex(turned, to)] = *values++;
            }
        }
    });
    return std::make_shared<Channel>(output, channel.type());
}

} // namespace

StoredType storedTypeOf(PixelType type) {
    return visitPixels(nullptr, type, []<class T>(const T*) {
        const auto whole = std::is_signed_v<T> ? StoredType::Signed : StoredType::Unsigned;
        return StoredType{std::is_floating_point_v<T> ? StoredType::Real : whole, sizeof(T)};
    });
}

Index bytesFor(const Size3& size, Index components, Index timepoints, StoredType type) {
    checkSize(size);
    if (std::min(components, timepoints) < 1 || std::max(components, timepoints) > maxAxisLength) {
        throw Error("It is past the limit of 1 to 65,536 channels or time points.");
    }
    // In floating point first, since a header can claim more than 64 bits hold.
    const double bytes = static_cast<double>(voxelCount(size) * type.bytes) *
                         static_cast<double>(components * timepoints);
    return static_cast<Index>(std::min(bytes, 0x1p52));
}

void swapBytes(void* values, Index bytes, StoredType type) {
    auto* first = static_cast<std::byte*>(values);
    for (Index i = 0; type.bytes > 1 && i < bytes; i += type.bytes) {
        std::reverse(first + i, first + i + type.bytes);
    }
}

std::vector<ChannelPtr> channelsFrom(const Buffer& values, StoredType type, int components) {
    const Index count = values.bytes() / type.bytes / components;
    if (isNarrowed(type)) {
        return type.kind == StoredType::Signed
                   ? narrow(values.data<std::int64_t>(), count, components)
                   : narrow(values.data<std::uint64_t>(), count, components);
    }
    if (type == StoredType{StoredType::Real, 2}) {
        return deinterleave<float>(values.data<_Float16>(), count, components);
    }
    for (int number = 0; number <= static_cast<int>(PixelType::Float64); ++number) {
        if (const auto ours = static_cast<PixelType>(number); storedTypeOf(ours) == type) {
            if (components == 1) {
                return {std::make_shared<Channel>(values, ours)};
            }
            return visitPixels(values.data(), ours, [&]<class T>(const T* typed) {
                return deinterleave<T>(typed, count, components);
            });
        }
    }
    throw Error(
        "Its pixel type is not supported; save it as grey or RGB values of 8, 16 or 32 bits.");
}

std::vector<ChannelPtr> standIns(StoredType type, Index count) {
    std::vector<ChannelPtr> channels(count,
                                     channelsFrom(Device().zeroedBytes(type.bytes), type).front());
    return channels;
}

Buffer interleave(const Image& image) {
    if (image.channels.size() == 1) {
        image.pixels(Device());
        return image.channels.front()->onHost();
    }
    const Index components = std::ssize(image.channels);
    const Index count = voxelCount(image.geometry.size);
    Buffer values = Device().allocateBytes(count * components * bytesPerPixel(image.type()));
    for (Index component = 0; component < components; ++component) {
        visitPixels(image.channels[component]->pixels(Device()), [&]<class T>(const T* plane) {
            T* output = values.data<T>() + component;
            for (Index i = 0; i < count; ++i) {
                output[i * components] = plane[i];
            }
        });
    }
    return values;
}

ChannelPtr rescaled(const Channel& channel, double slope, double intercept) {
    const Pixels stored = channel.pixels({});
    return visitPixels(stored, [&]<class T>(const T* values) {
        using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
        const Buffer scaled = Device().allocate<Real>(stored.count);
        std::transform(values, values + stored.count, scaled.data<Real>(),
                       [&](T value) { return static_cast<Real>(value * slope + intercept); });
        return std::make_shared<Channel>(scaled, pixelTypeOf<Real>());
    });
}

void unifyTypes(std::vector<ChannelPtr>& channels) {
    if (std::ranges::count(channels, channels.front()->type(), &Channel::type) <
        std::ssize(channels)) {
        for (ChannelPtr& channel : channels) {
            const Pixels pixels = channel->pixels({});
            channel = visitPixels(pixels, [&](const auto* values) {
                return deinterleave<double>(values, pixels.count, 1).front();
            });
        }
    }
}

bool isGreyRamp(const Palette& palette) {
    for (int index = 0; index < std::ssize(palette); ++index) {
        if (std::ranges::count(palette[index], index) < 3) {
            return false;
        }
    }
    return true;
}

void applyPalette(Image& image, const Palette& palette) {
    const Pixels indices = image.pixels({});
    ImageDraft<std::uint8_t> colours({}, image.geometry, 3);
    const std::array planes{colours.data(0), colours.data(1), colours.data(2)};
    std::vector<char> isUsed(palette.size());
    bool isRamp = true;
    visitPixels(indices, [&](const auto* values) {
        for (Index i = 0; i < indices.count; ++i) {
            const auto index = static_cast<std::size_t>(static_cast<Index>(values[i]));
            if (index >= palette.size()) {
                throw Error(
                    "It uses a colour that its palette lacks; copy or export the file again.");
            }
            isUsed[index] = 1;
            for (int part = 0; part < 3; ++part) {
                planes[part][i] = palette[index][part];
                isRamp = isRamp && palette[index][part] == index;
            }
        }
    });
    if (isRamp) {
        return;
    }
    const auto segmentation = std::make_shared<Segmentation>();
    for (int label = 1; label < std::ssize(palette); ++label) {
        if (const auto [red, green, blue] = palette[label]; isUsed[label] != 0) {
            segmentation->segments.push_back(
                {.colour = {red / 255.0, green / 255.0, blue / 255.0}, .label = label});
        }
    }
    image.segmentation = segmentation;
    image.paletteIndices = image.channels.front();
    image.channels = std::move(colours).finish(Content::Colour).channels;
    image.content = Content::Colour;
}

void applyOrientation(Image& image, int orientation) {
    if (orientation < 2 || orientation > 8) {
        return;
    }
    Geometry& grid = image.geometry;
    for (ChannelPtr& channel : image.channels) {
        channel = oriented(*channel, grid.size, orientation);
    }
    if (image.paletteIndices) {
        image.paletteIndices = oriented(*image.paletteIndices, grid.size, orientation);
    }
    if (orientation >= 5) {
        std::swap(grid.size[0], grid.size[1]);
        std::swap(grid.spacing[0], grid.spacing[1]);
    }
}

Geometry orientedGrid(const Geometry& grid, int orientation) {
    Image empty{grid};
    applyOrientation(empty, orientation);
    return empty.geometry;
}

std::vector<std::string> transparencyNotices(const Image& image) {
    const double opaque =
        isInteger(image.type()) ? std::exp2(8 * bytesPerPixel(image.type())) - 1 : 1;
    if (image.hasAlpha && !image.isChunked() &&
        image.channels.back()->statistics({}).minimum < opaque) {
        return {"Transparent pixels are shown and measured by the colour that they hold, as if "
                "they were opaque."};
    }
    return {};
}

} // namespace voxcaliper::io
