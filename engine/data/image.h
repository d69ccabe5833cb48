#pragma once

#include "engine/data/geometry.h"
#include "engine/data/segmentation.h"
#include "engine/data/time_stamps.h"
#include "kernels/histogram/histogram.h"
#include "kernels/runtime/voxel_box.h"

#include <mutex>

namespace voxcaliper {

/// Of a channel's finite values.
struct Summary {
    kernels::Statistics statistics;
    kernels::Histogram histogram;

    /// A CT scanner may fill the corners outside its view with a value far below this.
    static constexpr double lowestAir = -1100;
    bool isPaddedCt() const;
};

struct Footprint {
    Index hostBytes = 0;
    Index cardBytes = 0;
};

struct Chunks;

/// One channel's values, which never change. A copy on the other side of the bus, and the summary,
/// are made when first asked for. Any thread may use it.
class Channel {
public:
    /// The buffer's contents must be finished.
    Channel(Buffer buffer, PixelType type);
    explicit Channel(Chunks chunks);

    PixelType type() const { return type_; }
    /// One that is in chunks is read whole, which throws Error where it does not fit.
    Pixels pixels(const Device& device) const;
    std::shared_ptr<const Summary> summary(const Device& device) const;
    /// The summary's, without the cost of its histogram.
    kernels::Statistics statistics(const Device& device) const;

    /// As the kernels give them, also for one that is in chunks.
    kernels::Statistics statisticsWithin(const Device& device, const ValueRange& range) const;
    kernels::Histogram histogramWithin(const Device& device, const ValueRange& range) const;

    /// Null for one that was made in memory.
    std::shared_ptr<const Chunks> chunks() const;
    /// Gives one that is in chunks a coarser level, unless it has one as small.
    void addLevel(const Chunks& coarser) const;

    /// The copies that exist now; either may be empty.
    Buffer onHost() const;
    Buffer onCard() const;

    /// Reads one value from wherever the channel is; NaN where its chunk cannot be read.
    double valueAt(Index index) const;

private:
    /// Of one in chunks. For 8 and 16 bits, one pass counts each value, and no other is needed.
    void forEachPart(const Device& device,
                     const std::function<void(const Device&, const Pixels&)>& visit) const;
    std::shared_ptr<const std::vector<Index>> valueCounts(const Device& device) const;
    std::pair<Buffer, Index> blockAround(Index index) const;

    PixelType type_;
    Index count_;
    mutable std::mutex mutex_;
    mutable Buffer host_;
    mutable Buffer card_;
    mutable std::optional<kernels::Statistics> statistics_;
    mutable std::shared_ptr<const Summary> summary_;
    mutable std::shared_ptr<const Chunks> chunks_;
    mutable std::shared_ptr<const std::vector<Index>> valueCounts_;
    /// What `valueAt` last read of the chunks.
    mutable std::pair<VoxelBox, Buffer> lastBlock_;
};

using ChannelPtr = std::shared_ptr<const Channel>;

/// What an image's values mean. Views draw by this, never by the operation that made it. Heat is
/// evidence for something, from 0 up. A Measure is a quantity of a structure, with 0 outside it; a
/// Clearance has either sign, and NaN outside.
enum class Content {
    Intensity,
    Colour,
    Labels,
    Mask,
    Distance,
    Heat,
    Coordinates,
    Measure,
    Clearance
};

/// How labels are first drawn, where they would hide what they surround or blend into each other. A
/// Mesh is thin lines of one colour, and Faint is for labels or heat that cover the whole image.
enum class Emphasis { Full, SlicesOnly, Faint, Outline, Bordered, Mesh };

/// One time point of an image or volume. Copies are cheap and share their voxels.
struct Image {
    Geometry geometry;
    /// At least one, all of one type. Colour is red, green, blue and perhaps alpha.
    std::vector<ChannelPtr> channels;
    Content content = Content::Intensity;
    std::string valueUnit;
    /// The display window that the file asks for.
    std::optional<ValueRange> window;
    /// How many the file holds.
    int timepoints = 1;
    TimeStamps timeStamps;
    /// Of the first channels, where the file names them.
    std::vector<std::string> channelNames;
    /// Whether the last channel is opacity, which is neither shown nor measured.
    bool hasAlpha = false;
    /// Whether the file asks for its lowest values to be white.
    bool isShownInverted = false;
    /// Of labels, or of `paletteIndices`; null for plain numbers.
    std::shared_ptr<const Segmentation> segmentation;
    /// What a palette picture's colours were looked up from; otherwise null.
    ChannelPtr paletteIndices;
    Emphasis emphasis = Emphasis::Full;
    /// The channel that a step reads if it takes one and chooses none.
    std::optional<int> mainChannel;
    /// Whether the values are a file's own, so that `content` is a guess.
    bool isAsStored = false;
    /// Of a mask that joins several labels though nobody asked for that: those labels.
    std::shared_ptr<const Image> joinedLabels;
    /// Whether it is a mask of objects straight from a threshold, with specks and holes to clean
    /// up.
    bool isRough = false;
    /// Empty, or what the file shows each channel in.
    std::vector<Rgb> channelColours;
    /// Of a tile: whether the whole image has values that are not finite. Filters then work
    /// otherwise.
    bool hasBlanksElsewhere = false;

    /// Whether its voxels are read in parts. See `tiles.h`.
    bool isChunked() const { return !channels.empty() && channels.front()->chunks(); }
    PixelType type() const { return channels.front()->type(); }
    Pixels pixels(const Device& device) const { return channels.front()->pixels(device); }
};

/// Room for an image's voxels while a kernel fills them.
template <class T>
class ImageDraft {
public:
    ImageDraft(Device device, Geometry geometry, int channels = 1)
        : device_(std::move(device)), geometry_(std::move(geometry)) {
        buffers_.resize(channels);
        for (Buffer& buffer : buffers_) {
            buffer = device_.allocate<T>(voxelCount(geometry_.size));
        }
    }

    T* data(int channel = 0) const { return buffers_.at(channel).template data<T>(); }

    /// Waits for the device, so that other threads may read the image.
    Image finish(Content content, std::string valueUnit = {}) && {
        device_.finish();
        Image image{.geometry = geometry_, .content = content, .valueUnit = std::move(valueUnit)};
        for (Buffer& buffer : buffers_) {
            image.channels.push_back(
                std::make_shared<Channel>(std::move(buffer), pixelTypeOf<T>()));
        }
        return image;
    }

private:
    Device device_;
    Geometry geometry_;
    std::vector<Buffer> buffers_;
};

/// One channel, or one layer with its segments, sharing the voxels.
Image channelOf(const Image& image, int channel);

/// The first channel as float32; the image itself where it already is.
Image asFloat(const Device& device, const Image& image);

/// What single-channel operations see: the luminance of colour, otherwise the first channel.
Image asScalar(const Device& device, const Image& image);

} // namespace voxcaliper
