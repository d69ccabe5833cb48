#include "engine/io/dicom/series.h"
#include "engine/labels.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper::io {

namespace {

Segment segmentOf(const DicomSegment& stored, int label) {
    Segment segment{stored.name, labelColour(label), 0, label};
    std::ranges::transform(stored.colour, segment.colour.begin(),
                           [](double part) { return std::clamp(part, 0.0, 1.0); });
    return segment;
}

/// The stored numbers, unless they cannot all be labels.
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

/// The voxels of slice `z` whose centres lie inside an odd number of the contours, which are in
/// voxel coordinates.
void fillContours(const std::vector<Contour>& contours, const Size3& size, Index z,
                  std::vector<Run>& runs) {
    const auto firstAtOrAfter = [&](double place, int axis) {
        return static_cast<Index>(
            std::clamp(std::ceil(place), 0.0, static_cast<double>(size[axis])));
    };
    std::map<Index, std::vector<Index>> crossings;
    for (const Contour& contour : contours) {
        for (std::size_t i = 0; i < contour.size(); ++i) {
            const auto [from, to] =
                std::minmax(contour[i], contour[(i + 1) % contour.size()],
                            [](const Vec3& a, const Vec3& b) { return a[1] < b[1]; });
            for (Index y = firstAtOrAfter(from[1], 1); y < firstAtOrAfter(to[1], 1); ++y) {
                const double share = (static_cast<double>(y) - from[1]) / (to[1] - from[1]);
                crossings[y].push_back(firstAtOrAfter(std::lerp(from[0], to[0], share), 0));
            }
        }
    }
    for (auto& [y, xs] : crossings) {
        std::ranges::sort(xs);
        for (std::size_t i = 0; i + 1 < xs.size(); i += 2) {
            runs.push_back({linearIndex(size, {xs[i], y, z}), xs[i + 1] - xs[i]});
        }
    }
}

/// In voxel coordinates, by their height.
std::map<double, std::vector<Contour>> contoursByPlane(const DicomSegment& segment,
                                                       const Geometry& grid) {
    std::map<double, std::vector<Contour>> planes;
    for (Contour contour : segment.contours) {
        std::ranges::transform(contour, contour.begin(),
                               [&](const Vec3& point) { return grid.indexOf(point); });
        const double height = contour.front()[2];
        for (const Vec3& point : contour) {
            if (!std::isfinite(length(point)) || std::abs(point[2] - height) > 0.25) {
                throw Error(fmt::format("The contours of \"{}\" do not lie in the image's slices.",
                                        segment.name));
            }
        }
        const auto near = planes.lower_bound(height - 0.05);
        planes[near != planes.end() && near->first < height + 0.05 ? near->first : height]
            .push_back(std::move(contour));
    }
    return planes;
}

Loaded readStructures(const DicomHeader& header, const Geometry& grid, const Device& device) {
    const std::vector<int> labels = labelsFor(header.segments);
    LayerPacker packer(grid);
    std::size_t outside = 0;
    int open = 0;
    bool isOffSlice = false;
    bool skipsSlices = false;
    for (std::size_t i = 0; i < labels.size(); ++i) {
        device.checkpoint(static_cast<double>(i) / static_cast<double>(labels.size()));
        std::vector<Run> runs;
        std::optional<double> before;
        for (const auto& [height, contours] : contoursByPlane(header.segments[i], grid)) {
            const double z = std::round(height);
            if (z < 0 || z >= static_cast<double>(grid.size[2])) {
                outside += contours.size();
                continue;
            }
            isOffSlice = isOffSlice || std::abs(height - z) > 0.25;
            skipsSlices = skipsSlices || z > before.value_or(z) + 1;
            before = z;
            fillContours(contours, grid.size, static_cast<Index>(z), runs);
        }
        open += header.segments[i].openContours;
        packer.add(segmentOf(header.segments[i], labels[i]), runs);
    }
    Loaded loaded{std::move(packer).finish()};
    for (const auto& [applies, notice] : std::initializer_list<std::pair<bool, std::string>>{
             {outside > 0,
              fmt::format("Contours on slices that the image lacks are left out, {} in all.",
                          outside)},
             {open > 0,
              fmt::format("Points and open lines enclose nothing, and are left out, {} in all.",
                          open)},
             {isOffSlice, "Some contours lie between the image's slices, and fill the nearest."},
             {skipsSlices, "Some structures skip slices, which stay empty."}}) {
        if (applies) {
            loaded.notices.push_back(notice);
        }
    }
    return loaded;
}

} // namespace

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
