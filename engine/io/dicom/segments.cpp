#include "engine/io/dicom/series.h"
#include "engine/labels.h"

#include <set>

namespace voxcaliper::io {

namespace {

/// Empty slices are left out of the file, so the step between slices is not simply its frames'.
Geometry gridOfFrames(const std::vector<DicomSlice>& slices,
                      const std::optional<Geometry>& reference) {
    const DicomHeader& header = slices.front().file->header;
    Geometry grid = gridOf(slices.front());
    if (!grid.isAnatomical) {
        return grid;
    }
    std::set<double> heights;
    for (const DicomSlice& slice : slices) {
        heights.insert(std::round(1e3 * dot(slice.frame().position - grid.origin, grid.axes[2])) /
                       1e3);
    }
    const double span = *heights.rbegin() - *heights.begin();
    double smallestGap = span;
    for (auto height = heights.begin(); std::next(height) != heights.end(); ++height) {
        smallestGap = std::min(smallestGap, *std::next(height) - *height);
    }
    const bool isParallel = reference && reference->spacingIsKnown[2] &&
                            std::abs(dot(reference->axes[2], grid.axes[2])) > 0.9999;
    for (const double step : {std::abs(header.sliceStep), isParallel ? reference->spacing[2] : 0,
                              smallestGap, header.thickness, span == 0 ? 1.0 : 0}) {
        const auto fits = [&](double height) {
            return std::abs(std::remainder((height - *heights.begin()) / step, 1)) < 0.05;
        };
        if (step > 0 && std::ranges::all_of(heights, fits)) {
            const double steps = std::min(std::round(span / step), 1e9);
            grid.origin = grid.origin + grid.axes[2] * *heights.begin();
            grid.size[2] = static_cast<Index>(steps) + 1;
            grid.spacing[2] = steps > 0 ? span / steps : step;
            grid.spacingIsKnown[2] = true;
            checkSize(grid.size);
            return grid;
        }
    }
    throw Error("Its frames do not lie on evenly spaced slices.");
}

void addRuns(Index start, Index count, const auto& isInside, std::vector<Run>& runs) {
    for (Index i = 0; i < count; ++i) {
        if (!isInside(i)) {
            continue;
        }
        if (runs.empty() || runs.back().start + runs.back().length != start + i) {
            runs.push_back({start + i, 0});
        }
        ++runs.back().length;
    }
}

Loaded readSegmentFrames(const DicomSeries& series, const std::optional<Geometry>& reference,
                         DicomDecoder& decoder, const Device& device) {
    const DicomHeader& header = series.first->header;
    const Geometry grid = gridOfFrames(series.slices, reference);
    const DicomPixels pixels = decoder.pixels(*series.first, device.share(0, 0.5));
    const ChannelPtr values = channelsFrom(pixels.values, pixels.type, pixels.samples).front();
    const Index count = header.width * header.height;
    std::vector<DicomSegment> segments = header.segments;
    std::erase_if(segments, [](const DicomSegment& segment) {
        return segment.number == 0;
    }); // A label map's background.
    const std::vector<int> labels = labelsFor(segments);
    LayerPacker packer(grid);
    for (std::size_t i = 0; i < segments.size(); ++i) {
        device.checkpoint(0.5 +
                          0.5 * static_cast<double>(i) / static_cast<double>(segments.size()));
        std::vector<Run> runs;
        for (const DicomSlice& slice : series.slices) {
            const DicomFrame& frame = slice.frame();
            if (frame.segment != 0 && frame.segment != segments[i].number) {
                continue;
            }
            const Vec3 place = grid.indexOf(frame.position);
            if (std::hypot(place[0], place[1]) > 0.5 ||
                length(frame.across - grid.axes[0]) + length(frame.down - grid.axes[1]) > 0.01) {
                throw Error(
                    "Its frames are tiles, or sheared by a gantry tilt, which is not supported.");
            }
            const Index z = std::clamp<Index>(std::llround(place[2]), 0, grid.size[2] - 1);
            visitPixels(values->pixels({}), [&](const auto* stored) {
                const auto isInside = [&](Index pixel) {
                    const Index at = slice.index * count + pixel;
                    if (pixels.isPacked) {
                        return (static_cast<int>(stored[at / 8]) >> at % 8 & 1) == 1;
                    }
                    const auto value = static_cast<double>(stored[at]);
                    return frame.segment == 0 ? value == segments[i].number
                                              : value > header.fullFraction / 2;
                };
                addRuns(z * count, count, isInside, runs);
            });
        }
        packer.add(segmentOf(segments[i], labels[i]), runs);
    }
    Loaded loaded{std::move(packer).finish()};
    if (const std::optional<Image> whole =
            reference ? uncropped(loaded.image, *reference) : std::nullopt) {
        loaded.image = *whole;
    } else if (grid.isAnatomical) {
        loaded.notices.emplace_back("This segmentation covers only the slices that it stores, and "
                                    "their ends do not count as edges; "
                                    "open it with its image to measure it whole.");
    }
    if (header.fullFraction > 1) {
        loaded.notices.emplace_back(
            "Its segments are fractions; a voxel counts where it is more than half inside.");
    }
    return loaded;
}

} // namespace

Segment segmentOf(const DicomSegment& stored, int label) {
    Segment segment{stored.name, labelColour(label), 0, label};
    std::ranges::transform(stored.colour, segment.colour.begin(),
                           [](double part) { return std::clamp(part, 0.0, 1.0); });
    return segment;
}

std::vector<int> labelsFor(const std::vector<DicomSegment>& segments) {
    std::vector<int> labels(segments.size());
    std::ranges::transform(segments, labels.begin(), &DicomSegment::number);
    const std::set distinct(labels.begin(), labels.end());
    if (labels.size() > 65535) {
        throw Error("It is past the limit of 65,535 segments.");
    }
    if (!labels.empty() &&
        (distinct.size() < labels.size() || *distinct.begin() < 1 || *distinct.rbegin() > 65535)) {
        std::ranges::generate(labels, [label = 0]() mutable { return ++label; });
    }
    return labels;
}

Loaded readDicomSegmentation(const DicomSeries& series, const std::optional<Geometry>& reference,
                             DicomDecoder& decoder, const Device& device) {
    if (series.first->header.kind == DicomHeader::Segmentation) {
        return readSegmentFrames(series, reference, decoder, device);
    }
    if (!reference || !reference->isAnatomical) {
        throw Error("An RT Structure Set needs the scan that it was drawn on: add it to that as a "
                    "layer, put both in one folder, or name the scan with --reference.");
    }
    return readStructures(decoder.header(series.first->path, true), *reference, device);
}

} // namespace voxcaliper::io
