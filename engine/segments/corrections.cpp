#include "engine/segments/corrections.h"

#include "engine/annotations/dense.h"
#include "engine/annotations/editing.h"
#include "engine/annotations/label_images.h"
#include "engine/data/grids.h"
#include "engine/segments/stored_correction.h"

#include <set>

namespace voxcaliper {

namespace corrections {
namespace {

using enum kernels::Combination;

/// The grid's first and last voxels among the main image's, which calibration does not move.
std::vector<Vec3> cornersOf(const Geometry& grid, const Geometry& main) {
    return {carriedOver(Vec3(), grid, main),
            carriedOver(asPoint(grid.size) - Vec3{1, 1, 1}, grid, main)};
}

Correction correctionIn(const Found& found, const HandWork& work) {
    if (work.edits.empty()) {
        return {};
    }
    const Edit& edit = work.edits.back();
    const auto isNear = [](const Vec3& a, const Vec3& b) { return length(a - b) < 0.25; };
    if (!std::ranges::equal(edit.points, cornersOf(found.grid, work.grid), isNear)) {
        throw otherVoxelsError();
    }
    return parseCorrection(edit.data.value_or(""), found.grid.size);
}

std::int64_t labelOf(const Annotation& object) {
    return object.id.empty() ? 0 : std::stoll(object.id);
}

void append(Segments& segments, const Segment& segment, const Shape& shape) {
    const std::string id = std::to_string(segment.label);
    segments.classes.categories.push_back({id, segment.name, segment.colour});
    segments.labelling.objects.push_back(
        {.category = id, .shape = shape, .id = id, .isHidden = segment.isHidden});
}

std::vector<Segment> segmentListOf(const Segments& segments) {
    const auto categories = segments.classes.byId();
    std::vector<Segment> all;
    for (const Annotation& object : segments.labelling.objects) {
        const Category& category = *categories.at(object.category);
        all.push_back({.name = category.name,
                       .colour = category.colour,
                       .label = labelOf(object),
                       .isHidden = object.isHidden});
    }
    return all;
}

Slices allDrawnIn(const Correction& correction) {
    Slices all;
    for (const Correction::Drawn& own : correction.drawn) {
        all = combined(std::move(all), own.voxels, Union);
    }
    return all;
}

struct Entry {
    Segment segment;
    Shape shape;
    bool isDrawn = false;
};
using Entries = std::map<std::int64_t, Entry>;

/// An object that lies mostly in what was removed is the one that was taken over by hand.
Entries entriesOf(const Found& found, const Correction& correction) {
    const Slices taken = combined(allDrawnIn(correction), correction.removed, Union);
    const std::vector<Segment> segments = segmentListOf(found.segments);
    Entries entries;
    for (std::size_t i = 0; i < segments.size(); ++i) {
        Shape shape = found.segments.labelling.objects[i].shape;
        if (!found.mayOverlap && sharedVoxels(shape.slices(), taken) > 0) {
            const bool isGone =
                2 * sharedVoxels(shape.slices(), correction.removed) > voxelsOf(shape.slices());
            shape = Shape(isGone ? Slices() : combined(shape.slices(), taken, Difference));
        }
        if (!shape.slices().empty()) {
            entries[segments[i].label] = {segments[i], shape};
        }
    }
    for (auto [segment, voxels] : correction.drawn) {
        // Layers come from a file, whose labels stay. A slider may give a label to another object.
        if (!found.mayOverlap && entries.contains(segment.label)) {
            segment.label = entries.rbegin()->first + 1;
        }
        if (!voxels.empty() || found.mayOverlap) {
            entries[segment.label] = {segment, Shape(voxels), true};
        }
    }
    return entries;
}

void correctMask(Correction& correction, const Slices& before, const Slices& after) {
    const Slices added = combined(after, before, Difference);
    const Slices removed = combined(before, after, Difference);
    correction.removed = combined(combined(correction.removed, removed, Union), added, Difference);
    correction.drawn = {
        {{}, combined(combined(allDrawnIn(correction), added, Union), removed, Difference)}};
}

bool isUntouched(const Entry& entry, const Segment& segment, const Shape& shape) {
    const auto look = [](const Segment& own) {
        return std::tie(own.name, own.colour, own.isHidden);
    };
    return look(entry.segment) == look(segment) && entry.shape == shape;
}

void numberNewObjects(const Found& found, const Entries& entries, Labelling& wanted) {
    const std::vector<Annotation>& first = found.segments.labelling.objects;
    std::int64_t last = std::max(entries.empty() ? 0 : entries.rbegin()->first,
                                 first.empty() ? 0 : labelOf(std::ranges::max(first, {}, labelOf)));
    for (Annotation& object : wanted.objects) {
        object.id = object.id.empty() ? std::to_string(++last) : object.id;
    }
}

void correctObjects(Correction& correction, const Found& found, Segments& wanted) {
    Entries entries = entriesOf(found, correction);
    numberNewObjects(found, entries, wanted.labelling);
    const std::vector<Segment> segments = segmentListOf(wanted);
    std::vector<Correction::Drawn> changed;
    correction.drawn.clear();
    for (std::size_t i = 0; i < segments.size(); ++i) {
        const Shape& shape = wanted.labelling.objects[i].shape;
        const auto entry = entries.find(segments[i].label);
        if (entry == entries.end() || !isUntouched(entry->second, segments[i], shape)) {
            changed.push_back({segments[i], shape.voxels(found.grid.size)});
            continue;
        }
        if (entry->second.isDrawn) {
            correction.drawn.push_back({segments[i], shape.slices()});
        }
        entries.erase(entry);
    }
    // What is left of the entries was changed or deleted.
    for (const auto& [label, entry] : entries) {
        if (found.mayOverlap && std::ranges::count(segments, label, &Segment::label) == 0) {
            changed.push_back({entry.segment});
        } else if (!found.mayOverlap && !entry.isDrawn) {
            correction.removed = combined(correction.removed, entry.shape.slices(), Union);
        }
    }
    for (const Correction::Drawn& own : changed) {
        for (std::size_t i = 0; i < correction.drawn.size() && !found.mayOverlap; ++i) {
            correction.drawn[i].voxels =
                combined(correction.drawn[i].voxels, own.voxels, Difference);
        }
        correction.drawn.push_back(own);
    }
}

} // namespace
} // namespace corrections

Found foundIn(const Image& image, bool isMask, const Device& device) {
    const Size3& size = image.geometry.size;
    Found found{image.geometry, {.labelling = {.size = size}}, isMask, image.channels.size() > 1};
    if (isMask) {
        const auto* mask = static_cast<const std::uint8_t*>(image.pixels(device.cpu()).data);
        corrections::append(found.segments, {"Mask", labelColour(1)},
                            Shape(slicesOfLabels(mask, {{}, size}, size, 1, device.cpu()).front()));
        return found;
    }
    std::set<std::int64_t> used;
    forEachLabel(image, device, [&](std::int64_t label, const Segment* known, Slices voxels) {
        Segment segment = known != nullptr ? *known : Segment{.colour = labelColour(label)};
        segment.label = used.contains(label) ? *used.rbegin() + 1 : label; // As in another layer.
        used.insert(segment.label);
        corrections::append(found.segments, segment, Shape(std::move(voxels)));
    });
    return found;
}

Index bytesOf(const Found& found) {
    Index bytes = 0;
    for (const Annotation& object : found.segments.labelling.objects) {
        bytes += 500;
        for (const auto& [z, runs] : object.shape.slices()) {
            bytes += 100 + std::ssize(*runs) * Index{sizeof(Index)};
        }
    }
    return bytes;
}

Segments corrected(const Found& found, const HandWork& work) {
    using namespace corrections;
    const Correction correction = correctionIn(found, work);
    if (found.isMask) {
        Segments segments = found.segments;
        Shape& mask = segments.labelling.objects.front().shape;
        mask = Shape(combined(combined(mask.slices(), correction.removed, Difference),
                              allDrawnIn(correction), Union));
        return segments;
    }
    Segments segments{.labelling = {.size = found.grid.size}};
    for (const auto& [label, entry] : entriesOf(found, correction)) {
        if (!entry.shape.slices().empty()) {
            append(segments, entry.segment, entry.shape);
        }
    }
    return segments;
}

Edit correctionFor(const Found& found, const HandWork& work, Segments& wanted) {
    using namespace corrections;
    Correction correction = correctionIn(found, work);
    if (found.isMask) {
        correctMask(correction, voxelsOfAll(corrected(found, work).labelling),
                    voxelsOfAll(wanted.labelling));
    } else {
        correctObjects(correction, found, wanted);
    }
    return {.action = "correct",
            .points = cornersOf(found.grid, work.grid),
            .data = formatCorrection(correction, found.grid.size)};
}

Image imageOf(const Found& found, const Segments& segments, const Device& device) {
    Image image =
        imageOfSegments(device, segments.labelling, {corrections::segmentListOf(segments)},
                        found.grid, found.mayOverlap);
    const auto isPlain = [](const Segment& own) {
        return own.name.empty() && own.colour == labelColour(own.label) && !own.isHidden;
    };
    if (found.isMask || std::ranges::all_of(image.segmentation->segments, isPlain)) {
        image.segmentation = found.mayOverlap ? image.segmentation : nullptr;
        image.content = found.isMask ? Content::Mask : Content::Labels;
    }
    return image;
}

} // namespace voxcaliper
