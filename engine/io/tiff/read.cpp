#include "engine/io/chunked_file.h"
#include "engine/io/json.h"
#include "engine/io/kept_open.h"
#include "engine/io/readers.h"
#include "engine/io/tiff/file.h"
#include "kernels/runtime/platform.h"

#include <tiff.h>

#include <fmt/format.h>

#include <numeric>
#include <span>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

/// A TIFF, and the ones beside it that its description names.
class TiffSet {
public:
    TiffSet(const fs::path& path, const Device& device)
        : path_(fs::absolute(path)), own_(path, "rm") {
        TiffTags tags = own_.survey(device);
        const std::string holder = omeMetadataFileOf(tags.description);
        if (!holder.empty()) {
            tags.description = descriptionIn(holder);
        }
        layouts_ = parseTiffDescription(tags);
        for (TiffLayout& layout : layouts_) {
            layout.files.front() = holder;
        }
        if (layouts_.empty()) {
            groupPages(tags);
        }
    }

    const std::vector<TiffLayout>& layouts() const { return layouts_; }
    void noteOwner(const std::shared_ptr<TiffSet>& owner) { shared_ = owner; }

    /// The series that have pages in this file, the largest pages first where only that tells an
    /// image from its thumbnail. Every file of an OME set describes all of the set's series.
    std::vector<int> ownSeries() const {
        std::vector<int> own;
        for (int i = 0; i < std::ssize(layouts_); ++i) {
            if (std::ranges::any_of(layouts_[i].planes, [&](const TiffLayout::Plane& plane) {
                    return isOwn(layouts_[i].files[plane.file]);
                })) {
                own.push_back(i);
            }
        }
        std::ranges::stable_sort(own, std::greater(), [&](int i) {
            return layouts_[i].grid.size[0] * layouts_[i].grid.size[1];
        });
        return own.empty() ? std::vector{0} : own;
    }

    std::vector<Series> series(bool withThumbnails, const Device& device) {
        std::vector<Series> all;
        for (const TiffLayout& layout : layouts_) {
            Series& series =
                all.emplace_back(Series{.description = layout.name, .modality = "TIFF"});
            if (withThumbnails && layouts_.size() > 1) {
                series.thumbnail = thumbnailOf([&] {
                    Image middle =
                        open(layout, {layout.grid.size[2] / 2, 1}, {.device = device.share(0, 0)})
                            .readAll()
                            .image;
                    series.size = {middle.geometry.size[0], middle.geometry.size[1],
                                   layout.grid.size[2]};
                    return middle;
                });
            }
        }
        return all;
    }

    /// `all` counts the slices of all time points. The set must outlive the reader.
    Reader open(const TiffLayout& layout, Slab all, const Request& request) {
        const Planes planes = planesOf(layout, layout.planes, all);
        const PageFormat format = fileOf(layout, planes.front()).formatOf(planes.front().page);
        Image image{.geometry = layout.grid,
                    .timepoints = layout.timepoints,
                    .timeStamps = layout.timeStamps,
                    .channelNames = layout.channelNames,
                    .channelColours = layout.channelColours};
        image.geometry.size = {format.width, format.height, all.count};
        const Index channels = Index{layout.channels} * format.samples;
        checkChunkedSize(image.geometry.size);
        bytesFor({1, 1, 1}, channels, 1, format.type);
        std::vector<Index> offsets;
        for (const TiffLayout::Plane& plane : planes) {
            TiffFile& file = fileOf(layout, plane);
            if (file.formatOf(plane.page) != format) {
                throw Error("Its pages differ in size or type, so they do not form one image; save "
                            "it again in Fiji.");
            }
            offsets.push_back(file.offsetOf(plane.page));
        }
        const int orientation = fileOf(layout, planes.back()).orientation();
        // The entries that all pages use decide whether a palette gives grey or colour.
        const bool isLookedUp = hasPalette(format) && layout.showsPalette;
        const auto read = [=, this, &layout](Slab slab) {
            slab = isLookedUp ? Slab{0, all.count} : slab;
            Loaded loaded{image};
            loaded.image.geometry.size[2] = slab.count;
            loaded.image.channels = readPlanes(
                layout, planesOf(layout, planes, slab),
                std::span(offsets).subspan(slab.first * layout.channels), format, request);
            interpret(loaded.image, format, layout, planes.back());
            applyOrientation(loaded.image, orientation);
            return loaded;
        };
        Image header = image;
        header.geometry.size = {1, 1, 1}; // That of the stand-ins.
        header.channels = standIns(format.type, channels);
        interpret(header, format, layout, planes.back());
        header.geometry = orientedGrid(image.geometry, orientation);
        Reader reader{.header = header,
                      .read = read,
                      .knowsType = !isNarrowed(format.type) && !isLookedUp,
                      .knowsChannels = !isLookedUp,
                      .seeks = !isLookedUp};
        if (orientation == ORIENTATION_TOPLEFT && !isLookedUp && layout.curve.function < 0) {
            offerChunks(reader, layout, planes, format);
        }
        if (!reader.openChunks) {
            checkSize(image.geometry.size);
        }
        return reader;
    }

private:
    using Planes = std::span<const TiffLayout::Plane>;

    static Planes planesOf(const TiffLayout& layout, Planes planes, Slab slab) {
        return planes.subspan(slab.first * layout.channels, slab.count * layout.channels);
    }

    /// A stack in strips is read quickest slice by slice, so it gets none.
    void offerChunks(Reader& reader, const TiffLayout& layout, Planes planes,
                     const PageFormat& format) {
        TiffFile& file = fileOf(layout, planes.front());
        const std::vector<TiffFile::Level> copies = file.levelsOf(planes.front().page);
        file.formatOf(planes.front().page);
        const Size3 grain = file.blockShape();
        const Index slices = reader.header.geometry.size[2];
        if (copies.empty() ||
            (copies.size() == 1 && grain[0] >= format.width && planes.size() > 1 &&
             (slices > 1 || file.levelsOf(planes.back().page).empty()))) {
            return;
        }
        reader.levels = static_cast<int>(copies.size());
        reader.openChunks = [=, this, &layout, header = reader.header] {
            std::vector<StoredLevel> levels;
            for (std::size_t level = 0; level < copies.size(); ++level) {
                std::vector<std::function<Buffer(Index, const VoxelBox&)>> pages;
                pages.reserve(layout.channels);
                for (int channel = 0; channel < layout.channels; ++channel) {
                    pages.push_back(
                        sharedByChannels([=, set = shared_.lock(), &layout](const VoxelBox& box) {
                            return set->readBox(layout, planes.subspan(channel), format, level,
                                                copies[level].size, box);
                        }));
                }
                levels.push_back(
                    {{copies[level].size[0], copies[level].size[1], slices},
                     [pages, samples = format.samples](Index channel, const VoxelBox& box) {
                         return pages.at(channel / samples)(channel % samples, box);
                     }});
            }
            Loaded loaded{header};
            loaded.image.channels =
                chunkedChannels(levels, format.type, std::ssize(header.channels), grain);
            return loaded;
        };
    }

    /// Each sample of the pages of one channel, of which `planes` starts with the first.
    std::vector<Buffer> readBox(const TiffLayout& layout, Planes planes, const PageFormat& format,
                                std::size_t level, const Size3& size, const VoxelBox& box) {
        std::vector<Buffer> samples(format.samples);
        std::ranges::generate(samples, [&] {
            return Device().allocateBytes(voxelCount(box.size()) * format.type.bytes);
        });
        const std::scoped_lock lock(reading_);
        for (Index z = box.low[2]; z < box.end[2]; ++z) {
            const TiffLayout::Plane& plane = planes[z * layout.channels];
            TiffFile& file = fileOf(layout, plane);
            std::vector<TiffFile::Level>& known = levels_[&plane];
            known = known.empty() ? file.levelsOf(plane.page) : known;
            if (level >= known.size() || known[level].size != size) {
                throw damagedData();
            }
            std::vector<std::byte*> targets(samples.size());
            std::ranges::transform(samples, targets.begin(), [&](const Buffer& own) {
                return own.data<std::byte>() +
                       box.indexOf({box.low[0], box.low[1], z}) * format.type.bytes;
            });
            file.readBox(known[level], format,
                         {{box.low[0], box.low[1], 0}, {box.end[0], box.end[1], 1}}, targets);
        }
        return samples;
    }

    static bool hasPalette(const PageFormat& format) {
        return format.photometric == PHOTOMETRIC_PALETTE && format.samples == 1 &&
               format.bits <= 16;
    }

    /// In the order of their `offsets` in their files, so that each file is hashed as it is read.
    std::vector<ChannelPtr> readPlanes(const TiffLayout& layout, Planes planes,
                                       std::span<const Index> offsets, const PageFormat& format,
                                       const Request& request) {
        const Index slices = std::ssize(planes) / layout.channels;
        const Index channels = Index{layout.channels} * format.samples;
        const Index bytes =
            bytesFor({format.width, format.height, slices}, channels, 1, format.type);
        platform::requireMemory(bytes);
        std::vector<Buffer> volumes(channels);
        std::ranges::generate(volumes, [&] { return Device().allocateBytes(bytes / channels); });
        std::vector<Index> order(planes.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {},
                          [&](Index i) { return std::pair(planes[i].file, offsets[i]); });
        for (Index done = 0; const Index i : order) {
            request.device.checkpoint(static_cast<double>(done++) /
                                      static_cast<double>(planes.size()));
            std::vector<std::byte*> targets;
            for (const Buffer& volume :
                 std::span(volumes).subspan(i % layout.channels * format.samples, format.samples)) {
                targets.push_back(volume.data<std::byte>() +
                                  i / layout.channels * (volume.bytes() / slices));
            }
            TiffFile& file = fileOf(layout, planes[i]);
            if (file.formatOf(planes[i].page) != format) {
                throw changedWhileRead();
            }
            file.read(planes[i].page, targets, request.digests);
        }
        std::vector<ChannelPtr> all(channels);
        std::ranges::transform(volumes, all.begin(), [&](const Buffer& volume) {
            return channelsFrom(volume, format.type).front();
        });
        unifyTypes(all);
        return all;
    }

    /// Pages of one size and type are the slices of one image.
    void groupPages(const TiffTags& tags) {
        std::vector<PageFormat> formats;
        for (int page = 0; page < tags.pages; ++page) {
            const PageFormat format = own_.formatOf({page});
            const std::size_t group = std::ranges::find(formats, format) - formats.begin();
            if (group == formats.size()) {
                formats.push_back(format);
                layouts_.push_back({.name = fmt::format("From page {}", page),
                                    .grid = {.size = {format.width, format.height, 1}},
                                    .showsPalette = true});
                if (page == 0) { // The tags are this page's.
                    calibrateByResolution(layouts_.back(), tags);
                }
            }
            layouts_[group].planes.push_back({0, {page}});
            layouts_[group].grid.size[2] = std::ssize(layouts_[group].planes);
        }
        if (layouts_.empty()) {
            throw Error("It holds only reduced copies of an image; open the file with the full "
                        "resolution instead.");
        }
    }

    /// The palette is that of the `last` plane.
    void interpret(Image& image, const PageFormat& format, const TiffLayout& layout,
                   const TiffLayout::Plane& last) {
        const bool isOnePage = std::ssize(image.channels) == format.samples;
        // ImageJ saves a composite of three 16-bit channels as one colour page.
        const bool isComposite = layout.holdsChannelsAsSamples && format.bits > 8;
        if (isOnePage && (format.samples == 3 || format.samples == 4) &&
            format.photometric > PHOTOMETRIC_MINISBLACK && !isComposite) {
            image.content = Content::Colour;
        }
        image.hasAlpha = isOnePage && format.hasAlpha;
        image.isShownInverted = format.photometric == PHOTOMETRIC_MINISWHITE;
        bool startsWhite = false;
        if (hasPalette(format) && (layout.showsPalette || layout.curve.function >= 0)) {
            TiffFile& file = fileOf(layout, last);
            file.formatOf(last.page);
            const Palette palette = file.palette();
            if (layout.showsPalette) {
                applyPalette(image, palette);
            }
            startsWhite = layout.curve.function >= 0 && palette.front() > palette.back();
        }
        applyValueCurve(image, layout.curve, image.isShownInverted || startsWhite);
    }

    bool isOwn(const std::string& name) const { return name.empty() || name == path_.filename(); }

    /// Of a companion file, or of the TIFF that holds it for the whole set.
    std::string descriptionIn(const std::string& name) const {
        const fs::path path = path_.parent_path() / name;
        return namingTheFile("read", name, [&] {
            checkReadable(path);
            return formatInside(path) == nullptr ? readText(path)
                                                 : TiffFile(path, "rm").survey({}).description;
        });
    }

    TiffFile& fileOf(const TiffLayout& layout, const TiffLayout::Plane& plane) {
        const std::string& name = layout.files.at(plane.file);
        if (isOwn(name)) {
            return own_;
        }
        if (name != otherName_) {
            namingTheFile("read", name, [&] {
                checkReadable(path_.parent_path() / name);
                other_ = std::make_unique<TiffFile>(path_.parent_path() / name, "rm");
                otherName_.clear();
                other_->survey({});
            });
            otherName_ = name;
        }
        return *other_;
    }

    fs::path path_;
    TiffFile own_;
    /// One at a time, since a set may have thousands.
    std::unique_ptr<TiffFile> other_;
    std::string otherName_;
    std::vector<TiffLayout> layouts_;
    /// For chunks, which any thread may read, and which keep the set open.
    std::weak_ptr<TiffSet> shared_;
    std::mutex reading_;
    std::map<const TiffLayout::Plane*, std::vector<TiffFile::Level>> levels_;
};

} // namespace

std::vector<Series> listTiffSeries(const Request& request) {
    return TiffSet(request.path, request.device).series(true, request.device);
}

Reader openTiff(const Request& request) {
    static KeptOpen<TiffSet> surveyed;
    const KeptOpen<TiffSet>::Version version(request.path);
    std::unique_ptr<TiffSet> set = surveyed.take(version);
    set = set ? std::move(set) : std::make_unique<TiffSet>(request.path, request.device);
    const std::vector<TiffLayout>& layouts = set->layouts();
    ReadOptions options = request.options;
    if (!options.series && layouts.front().isGuess) {
        throw Error("Its array does not name its axes, so choose their order (--series):" +
                    linesFor(set->series(false, request.device)));
    }
    const std::vector<int> own = options.series ? std::vector{*options.series} : set->ownSeries();
    options.series = own.front();
    const TiffLayout& layout = layouts[chooseSeries(
        set->series(own.front() >= std::ssize(layouts), request.device), options)];
    checkTime(options.time, layout.timepoints);
    const Index slices = layout.grid.size[2];
    Reader reader = set->open(layout, {options.time * slices, slices}, request);
    std::string choice;
    if (own.size() > 1) {
        choice = fmt::format("This is series {}{} of its {}; you can choose another when you open "
                             "the file (--series).",
                             own.front(),
                             layout.name.empty() ? "" : fmt::format(", \"{}\",", layout.name),
                             layouts.size());
    }
    std::vector<fs::path> files{request.path};
    for (const std::string& name : layout.files) {
        if (const fs::path file = request.path.parent_path() / name;
            !name.empty() && name != request.path.filename() && fs::exists(file)) {
            files.push_back(file);
        }
    }
    // Only this file's changes would be noticed.
    const bool isKept =
        layout.timepoints >= KeptOpen<TiffSet>::leastTimepoints && files.size() == 1;
    const std::shared_ptr<TiffSet> held(set.release(), [isKept, version](TiffSet* unused) {
        if (std::unique_ptr<TiffSet> done(unused); isKept && std::uncaught_exceptions() == 0) {
            surveyed.keep(version, std::move(done));
        }
    });
    held->noteOwner(held);
    return followedBy(std::move(reader), [held, &layout, choice, files](Loaded& loaded) {
        loaded.notices = layout.notices;
        std::ranges::copy(transparencyNotices(loaded.image), std::back_inserter(loaded.notices));
        if (!choice.empty()) {
            loaded.notices.push_back(choice);
        }
        loaded.provenance.files = files;
    });
}

} // namespace voxcaliper::io
