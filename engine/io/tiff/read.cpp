#include "engine/io/readers.h"
#include "engine/io/tiff/file.h"
#include "kernels/runtime/platform.h"

#include <tiff.h>

#include <fmt/format.h>

#include <span>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

/// A TIFF, and the ones beside it that its description names.
class TiffSet {
public:
    explicit TiffSet(const Request& request) : request_(request), own_(request.path, "rm") {
        const TiffTags tags = own_.survey(request.device);
        layouts_ = parseTiffDescription(tags);
        isFromMicroscopy_ = !layouts_.empty() && !tags.description.starts_with('{');
        if (layouts_.empty()) {
            groupPages(tags);
        }
    }

    const std::vector<TiffLayout>& layouts() const { return layouts_; }

    std::vector<Series> series(bool withThumbnails) {
        std::vector<Series> all;
        for (const TiffLayout& layout : layouts_) {
            Series& series =
                all.emplace_back(Series{.description = layout.name, .modality = "TIFF"});
            if (withThumbnails && layouts_.size() > 1) {
                series.thumbnail = thumbnailOf([&] {
                    Image middle =
                        read(layout, layout.grid.size[2] / 2, 1, request_.device.share(0, 0));
                    series.size = {middle.geometry.size[0], middle.geometry.size[1],
                                   layout.grid.size[2]};
                    return middle;
                });
            }
        }
        return all;
    }

    /// `first` counts the slices of all time points.
    Image read(const TiffLayout& layout, Index first, Index slices, const Device& device) {
        const std::span planes =
            std::span(layout.planes).subspan(first * layout.channels, slices * layout.channels);
        const PageFormat format = fileOf(layout, planes.front()).formatOf(planes.front().page);
        Image image{.geometry = layout.grid,
                    .timepoints = layout.timepoints,
                    .channelNames = layout.channelNames};
        const Size3 size = image.geometry.size = {format.width, format.height, slices};
        const Index channels = Index{layout.channels} * format.samples;
        const Index bytes = bytesFor(size, channels, 1, format.type);
        for (const TiffLayout::Plane& plane : planes) {
            if (fileOf(layout, plane).formatOf(plane.page) != format) {
                throw Error("Its pages differ in size or type.");
            }
        }
        platform::requireMemory(bytes);
        std::vector<Buffer> volumes(channels);
        std::ranges::generate(volumes, [&] { return Device().allocateBytes(bytes / channels); });
        for (Index i = 0; i < std::ssize(planes); ++i) {
            device.checkpoint(static_cast<double>(i) / static_cast<double>(planes.size()));
            std::vector<std::byte*> targets;
            for (const Buffer& volume :
                 std::span(volumes).subspan(i % layout.channels * format.samples, format.samples)) {
                targets.push_back(volume.data<std::byte>() +
                                  i / layout.channels * (volume.bytes() / slices));
            }
            fileOf(layout, planes[i]).read(planes[i].page, targets);
        }
        for (const Buffer& volume : volumes) {
            const ChannelPtr stored = channelsFrom(volume, format.type).front();
            const bool isScaled = layout.slope != 1 || layout.intercept != 0;
            image.channels.push_back(isScaled ? rescaled(*stored, layout.slope, layout.intercept)
                                              : stored);
        }
        unifyTypes(image.channels);
        interpret(image, format, fileOf(layout, planes.back()));
        return image;
    }

private:
    /// Pages of one size and type are the slices of one image.
    void groupPages(const TiffTags& tags) {
        std::vector<PageFormat> formats;
        for (int page = 0; page < tags.pages; ++page) {
            const PageFormat format = own_.formatOf(page);
            const std::size_t group = std::ranges::find(formats, format) - formats.begin();
            if (group == formats.size()) {
                formats.push_back(format);
                layouts_.emplace_back(fmt::format("From page {}", page));
            }
            layouts_[group].planes.push_back({0, page});
            layouts_[group].grid.size[2] = std::ssize(layouts_[group].planes);
        }
        if (layouts_.empty()) {
            throw Error("It holds only reduced copies of an image.");
        }
    }

    void interpret(Image& image, const PageFormat& format, const TiffFile& file) const {
        const bool isOnePage = std::ssize(image.channels) == format.samples;
        if (isOnePage && (format.samples == 3 || format.samples == 4) &&
            format.photometric > PHOTOMETRIC_MINISBLACK) {
            image.content = Content::Colour;
        }
        image.hasAlpha = isOnePage && format.hasAlpha;
        image.isShownInverted = format.photometric == PHOTOMETRIC_MINISWHITE;
        // In a microscope's file a palette is only the colour map that it was shown with.
        if (format.photometric == PHOTOMETRIC_PALETTE && !isFromMicroscopy_ &&
            format.samples == 1 && format.bits <= 16) {
            applyPalette(image, file.palette());
        }
        applyOrientation(image, file.orientation());
    }

    TiffFile& fileOf(const TiffLayout& layout, const TiffLayout::Plane& plane) {
        const std::string& name = layout.files.at(plane.file);
        if (name.empty() || name == request_.path.filename()) {
            return own_;
        }
        if (name != otherName_) {
            namingTheFile("read", name, [&] {
                checkReadable(request_.path.parent_path() / name);
                other_ = std::make_unique<TiffFile>(request_.path.parent_path() / name, "rm");
                otherName_.clear();
                other_->survey({});
            });
            otherName_ = name;
        }
        return *other_;
    }

    const Request& request_;
    TiffFile own_;
    /// One at a time, since a set may have thousands.
    std::unique_ptr<TiffFile> other_;
    std::string otherName_;
    std::vector<TiffLayout> layouts_;
    bool isFromMicroscopy_ = false;
};

} // namespace

std::vector<Series> listTiffSeries(const Request& request) {
    return TiffSet(request).series(true);
}

Loaded readTiff(const Request& request) {
    TiffSet set(request);
    ReadOptions options = request.options;
    options.series = options.series.value_or(0);
    const bool isPastTheEnd = options.series >= std::ssize(set.layouts());
    const TiffLayout& layout = set.layouts()[chooseSeries(set.series(isPastTheEnd), options)];
    checkTime(options.time, layout.timepoints);
    const Index slices = layout.grid.size[2];
    Loaded loaded{set.read(layout, options.time * slices, slices, request.device), layout.notices};
    std::ranges::copy(transparencyNotices(loaded.image), std::back_inserter(loaded.notices));
    if (set.layouts().size() > 1 && !request.options.series) {
        loaded.notices.push_back(fmt::format(
            "This is the first of its {} series; --series chooses another.", set.layouts().size()));
    }
    for (const std::string& name : layout.files) {
        if (const fs::path file = name.empty() ? request.path : request.path.parent_path() / name;
            name != request.path.filename() && fs::exists(file)) {
            loaded.provenance.files.push_back(file);
        }
    }
    return loaded;
}

} // namespace voxcaliper::io
