#include "engine/io/dicom/drawn.h"

#include <fmt/format.h>

#include <deque>

namespace voxcaliper::io {

namespace {

/// Gathers each segment's voxels, by its number.
class SegmentSheet {
public:
    explicit SegmentSheet(const DicomHeader& header) : header_(&header) {
        // A label map names its background by Pixel Padding Value, and is otherwise taken to use 0.
        const bool namesBackground =
            header.isLabelMap && !header.padding.empty() &&
            std::ranges::count(header.segments, header.padding.front(), &DicomSegment::number) > 0;
        for (const DicomSegment& segment : header.segments) {
            const bool isPadding = namesBackground && segment.number == header.padding.front();
            const bool isBackground =
                header.isLabelMap &&
                (isPadding || (segment.number == 0 && !namesBackground) ||
                 (segment.isBackground && (segment.number == 0 || !namesBackground)));
            if (indices_.emplace(segment.number, isBackground ? none : std::ssize(drawn_)).second &&
                !isBackground) {
                drawn_.push_back({&segment});
            }
        }
        indices_.emplace(0, none);
        if (header.isLabelMap && !header.padding.empty()) {
            indices_.emplace(static_cast<int>(std::clamp(header.padding.front(), 0.0, 65535.0)),
                             none);
        }
    }

    /// `count` pixels of a frame's row, from column `x`. Those of tiles may hang over the picture.
    void add(int number, Index x, Index y, Index count, const FrameLayout::Place& place) {
        const auto [entry, isNew] = indices_.try_emplace(number, std::ssize(drawn_));
        if (isNew) {
            drawn_.push_back({&undescribed_.emplace_back(number)});
        }
        if (header_->isTiled()) {
            const Index row = place.first[1] + y;
            const Index end = std::min(x + count, header_->matrix[0] - place.first[0]);
            x = std::max(x, -place.first[0]);
            count = row < 0 || row >= header_->matrix[1] ? 0 : end - x;
        }
        const bool isAlongX = place.across[1] == 0;
        for (Index i = 0; entry->second != none && i < count; i += isAlongX ? count : 1) {
            const Index column = place.across[0] < 0 ? x + count - 1 : x + i;
            const auto at = [&](int axis) {
                return place.first[axis] + column * place.across[axis] + y * place.down[axis];
            };
            for (Index z = place.slices.first; z < place.slices.end; ++z) {
                drawn_[entry->second].rows.push_back({{at(0), at(1), z}, isAlongX ? count : 1});
            }
        }
    }

    const std::vector<DrawnSegment>& segments() const { return drawn_; }

private:
    static constexpr Index none = -1;

    const DicomHeader* header_;
    std::map<int, Index> indices_;
    std::vector<DrawnSegment> drawn_;
    std::deque<DicomSegment> undescribed_;
};

/// `numberAt` gives the segment of each of the file's pixels, or a negative number for none.
void addFrame(const DicomSlice& slice, const FrameLayout::Place& place, const auto& numberAt,
              SegmentSheet& sheet) {
    const DicomHeader& header = slice.file->header;
    for (Index y = 0; y < header.height; ++y) {
        const Index row = (slice.index * header.height + y) * header.width;
        for (Index x = 0, end = 0; x < header.width; x = end) {
            const int number = numberAt(row + x);
            for (end = x + 1; end < header.width && numberAt(row + end) == number; ++end) {
            }
            if (number >= 0) {
                sheet.add(number, x, y, end - x, place);
            }
        }
    }
}

void addStoredFrame(const DicomSlice& slice, const FrameLayout::Place& place,
                    const DicomPixels& pixels, SegmentSheet& sheet) {
    const DicomHeader& header = slice.file->header;
    const int own = header.isLabelMap ? 1 : slice.frame().segment;
    const auto addValues = [&](const auto* values) {
        const auto half = static_cast<int>(std::clamp(header.fullFraction / 2, 0.0, 65535.0));
        addFrame(
            slice, place,
            [&](Index at) {
                const int value = values[at];
                return header.isLabelMap ? value : value > half ? own : -1;
            },
            sheet);
    };
    const auto* bytes = pixels.values.data<std::uint8_t>();
    if (pixels.samples != 1 || pixels.type.bytes > 2) {
        throw Error("Its pixel type is not one that a segmentation may have; export it with 1, 8 "
                    "or 16 bits a pixel.");
    }
    if (pixels.isPacked) {
        addFrame(
            slice, place, [&](Index at) { return (bytes[at / 8] >> at % 8 & 1) == 1 ? own : -1; },
            sheet);
    } else if (pixels.type.bytes == 1) {
        addValues(bytes);
    } else {
        addValues(pixels.values.data<std::uint16_t>());
    }
}

} // namespace

Loaded readSegmentFrames(const DicomSeries& series, const Underlay& underlay, DicomDecoder& decoder,
                         const Request& request) {
    const int time = request.options.time;
    const Device& device = request.device;
    const DicomHeader& header = series.first->header;
    SegmentFrames all = arrangeFrames(series, underlay);
    // Frames that are left out are empty, and the image may go on after the last that is stored.
    if (all.timepoints > 1 && underlay.grid && underlay.series == nullptr) {
        all.timepoints = std::max(all.timepoints, time + 1);
    }
    checkTime(time, all.timepoints);
    const FrameLayout layout = layOutFrames(all, underlay.grid);
    SegmentSheet sheet(header);
    const DicomFile* decoded = nullptr;
    DicomPixels pixels;
    for (std::size_t i = 0; i < all.frames.size(); ++i) {
        const DicomSlice& slice = all.frames[i].slice;
        const double done = static_cast<double>(i) / static_cast<double>(all.frames.size());
        device.checkpoint(done);
        if (all.frames[i].time != time) {
            continue;
        }
        if (decoded != slice.file.get()) {
            decoded = slice.file.get();
            pixels = decoder.pixels(*decoded, device.share(done, done),
                                    digestOf(request.digests, decoded->path));
        }
        addStoredFrame(slice, layout.places[i], pixels, sheet);
    }
    Loaded loaded = packSegments(sheet.segments(), layout.grid, layout.sides);
    loaded.image.timepoints = all.timepoints;
    if (header.fullFraction > 1) {
        loaded.notices.emplace_back(
            "Its segments are fractions; a voxel counts where it is more than half inside.");
    }
    if (decoded == nullptr) {
        loaded.notices.push_back(fmt::format("Nothing is drawn at time point {}.", time));
    }
    return loaded;
}

} // namespace voxcaliper::io
