#include "engine/annotations/label_images.h"

#include "engine/annotations/dense.h"
#include "kernels/masks/paint.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <numeric>

namespace voxcaliper {

namespace {

using kernels::Label;

/// In a segment's fields, since its name may have a number too.
constexpr const char* classField = "Class";

template <class T>
ChannelPtr lookedUp(const Device& device, const Buffer& ranks, const std::vector<Label>& values) {
    const Index count = ranks.bytes() / Index{sizeof(Label)};
    const Buffer voxels = device.allocate<T>(count);
    kernels::lookUp(device, ranks.data<Label>(), count,
                    std::vector<T>(values.begin(), values.end()), voxels.data<T>());
    device.finish();
    return std::make_shared<Channel>(voxels, pixelTypeOf<T>());
}

/// Paints the shapes from the bottom up, each with its value, in a type that holds `highest`.
ChannelPtr paintLayer(const Device& device, const std::vector<std::pair<Shape, Label>>& shapes,
                      const Size3& size, std::size_t highest) {
    std::vector<kernels::Patch> patches;
    std::vector<Label> values{0};
    for (const auto& [shape, value] : shapes) {
        const auto rank = static_cast<Label>(values.size());
        values.push_back(value);
        patches.push_back({rank, &shape.polygon(), nullptr});
        for (const auto& [z, runs] : shape.slices()) {
            patches.push_back({rank, nullptr, runs.get(), z});
        }
    }
    const Buffer ranks = device.zeroedBytes(voxelCount(size) * Index{sizeof(Label)});
    kernels::paintPatches(device.share(0, 0.7), patches, size, ranks.data<Label>());
    const auto narrow = highest <= UINT8_MAX    ? lookedUp<std::uint8_t>
                        : highest <= UINT16_MAX ? lookedUp<std::uint16_t>
                                                : lookedUp<Label>;
    return narrow(device.share(0.7, 1), ranks, values);
}

std::shared_ptr<Segmentation> segmentsOf(const Labelling& labelling, const Classes& classes) {
    auto all = std::make_shared<Segmentation>();
    auto categories = classes.byId();
    for (int label = 1; const std::string& name : labelling.names(classes)) {
        const Category* category = categories[labelling.objects[label - 1].category];
        Segment& segment = all->segments.emplace_back(Segment{name, labelColour(label), 0, label});
        segment.isHidden = labelling.objects[label - 1].isHidden;
        if (category != nullptr) {
            segment.colour = category->colour;
            segment.fields[classField] = category->name;
        }
        ++label;
    }
    return all;
}

double roughSizeOf(const Shape& shape) {
    return kernels::areaOf(shape.polygon()) + static_cast<double>(voxelsOf(shape.slices()));
}

std::string categoryOf(const Segment* segment, Classes& classes) {
    if (segment == nullptr || segment->name.empty()) {
        return classes.idFor("object");
    }
    const std::size_t known = classes.categories.size();
    const std::string id = classes.idFor(
        segment->fields.contains(classField) ? segment->fields.at(classField) : segment->name);
    if (classes.categories.size() > known) {
        classes.categories.back().colour = segment->colour;
    }
    return id;
}

} // namespace

Image flatLabels(const Device& device, const Labelling& labelling, const Classes& classes,
                 const Geometry& grid, Stacking stacking, bool byClass) {
    labelling.checkFits(grid.size);
    std::multimap<double, std::pair<Shape, Label>> stack;
    for (Label place = 1; const Annotation& object : labelling.objects) {
        const auto category = std::ranges::find(classes.categories, object.category, &Category::id);
        stack.insert(
            {stacking == Stacking::SmallerOnTop ? -roughSizeOf(object.shape) : 0,
             {object.shape,
              byClass ? static_cast<Label>(category - classes.categories.begin()) + 1 : place}});
        ++place;
    }
    const auto segments = segmentsOf(byClass ? Labelling() : labelling, classes);
    for (int label = 1; byClass && label <= std::ssize(classes.categories); ++label) {
        const Category& category = classes.categories[label - 1];
        segments->segments.push_back({category.name, category.colour, 0, label});
    }
    const auto shapes = stack | std::views::values;
    return {.geometry = grid,
            .channels = {paintLayer(device, {shapes.begin(), shapes.end()}, grid.size,
                                    segments->segments.size())},
            .content = Content::Labels,
            .segmentation = segments,
            .emphasis = Emphasis::Bordered};
}

Image imageOfSegments(const Device& device, const Labelling& labelling, Segmentation segments,
                      const Geometry& grid, bool mayOverlap) {
    std::vector<Slices> taken(1);
    std::vector<std::vector<std::pair<Shape, Label>>> layers(1);
    std::int64_t highest = 0;
    for (std::size_t i = 0; i < labelling.objects.size(); ++i) {
        Segment& segment = segments.segments.at(i);
        const Shape& shape = labelling.objects[i].shape;
        const Slices own = mayOverlap ? shape.voxels(grid.size) : Slices();
        const auto free = std::ranges::find_if(
            taken, [&](const Slices& layer) { return sharedVoxels(own, layer) == 0; });
        segment.layer = static_cast<int>(free - taken.begin());
        taken.resize(std::max<std::size_t>(taken.size(), segment.layer + 1));
        layers.resize(taken.size());
        taken[segment.layer] =
            combined(std::move(taken[segment.layer]), own, kernels::Combination::Union);
        layers[segment.layer].emplace_back(shape, static_cast<Label>(segment.label));
        highest = std::max(highest, segment.label);
    }
    Image image{.geometry = grid,
                .content = Content::Labels,
                .segmentation = std::make_shared<Segmentation>(std::move(segments))};
    for (const auto& shapes : layers) {
        image.channels.push_back(paintLayer(device, shapes, grid.size, highest));
    }
    return image;
}

Image layeredLabels(const Device& device, const Labelling& labelling, const Classes& classes,
                    const Geometry& grid) {
    labelling.checkFits(grid.size);
    return imageOfSegments(device, labelling, *segmentsOf(labelling, classes), grid, true);
}

void forEachLabel(const Image& labels, const Device& device,
                  const std::function<void(Label, const Segment*, Slices)>& visit) {
    const Size3& size = labels.geometry.size;
    std::map<std::pair<int, Index>, const Segment*> named;
    for (std::size_t i = 0; labels.segmentation && i < labels.segmentation->segments.size(); ++i) {
        const Segment& segment = labels.segmentation->segments[i];
        named.try_emplace({segment.layer, segment.label}, &segment);
    }
    for (int layer = 0; layer < std::ssize(labels.channels); ++layer) {
        ImageDraft<Label> draft(device, labels.geometry);
        const std::vector<Label> values = kernels::compactLabels(
            device.share(0, 0), labels.channels[layer]->pixels(device), size, draft.data());
        const Image compact = std::move(draft).finish(Content::Labels);
        std::vector<Slices> all =
            slicesOfLabels(static_cast<const Label*>(compact.pixels(device.cpu()).data), {{}, size},
                           size, values.size() - 1, device.cpu());
        for (std::size_t i = 1; i < values.size(); ++i) {
            visit(values[i], named[{layer, values[i]}], std::move(all[i - 1]));
        }
    }
}

Labelling labellingOf(const Image& labels, Classes& classes, const Device& cpu) {
    Labelling labelling{.size = labels.geometry.size};
    forEachLabel(labels, cpu, [&](Label label, const Segment* segment, Slices voxels) {
        labelling.objects.push_back({.category = categoryOf(segment, classes),
                                     .shape = Shape(std::move(voxels)),
                                     .measures = fmt::format(R"({{"label":{}}})", label)});
    });
    return labelling;
}

Image maskImage(const Runs& runs, const Size3& size) {
    return {.geometry = {.size = size},
            .channels = {paintLayer({}, {{Shape(slicesOf(runs)), 1}}, size, 1)},
            .content = Content::Mask};
}

} // namespace voxcaliper
