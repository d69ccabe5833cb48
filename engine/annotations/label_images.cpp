#include "engine/annotations/label_images.h"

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
    for (int label = 1; const std::string& name : labelling.names(classes)) {
        const Category* category = classes.find(labelling.objects[label - 1].category);
        Segment& segment = all->segments.emplace_back(Segment{name, labelColour(label), 0, label});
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

/// Each label's voxels, from 0.
std::vector<Slices> slicesOfLabels(const Label* labels, const Size3& size, std::size_t count,
                                   const Device& cpu) {
    std::vector<Slices> all(count);
    for (Index z = 0; z < size[2]; ++z) {
        std::map<Label, Runs> found;
        for (Index x = 0; x < size[0]; ++x) {
            cpu.checkpoint(static_cast<double>(z) / static_cast<double>(size[2]));
            const Label* column = labels + linearIndex(size, {x, 0, z});
            for (Index top = 0, end = 0; top < size[1]; top = end) {
                const Label label = column[top * size[0]];
                while (end < size[1] && column[end * size[0]] == label) {
                    ++end;
                }
                if (label != 0) {
                    kernels::appendRun(found[label], x * size[1] + top, x * size[1] + end);
                }
            }
        }
        for (auto& [label, runs] : found) {
            setSlice(all[label], z, std::move(runs));
        }
    }
    return all;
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

Image layeredLabels(const Device& device, const Labelling& labelling, const Classes& classes,
                    const Geometry& grid) {
    labelling.checkFits(grid.size);
    const auto segments = segmentsOf(labelling, classes);
    std::vector<Slices> taken(1);
    std::vector<std::vector<std::pair<Shape, Label>>> layers(1);
    for (Segment& segment : segments->segments) {
        const Shape& shape = labelling.objects[segment.label - 1].shape;
        const Slices own = shape.voxels(grid.size);
        const auto free = std::ranges::find_if(taken, [&](const Slices& layer) {
            return combined(own, layer, kernels::Combination::Intersection).empty();
        });
        segment.layer = static_cast<int>(free - taken.begin());
        taken.resize(std::max<std::size_t>(taken.size(), segment.layer + 1));
        layers.resize(taken.size());
        taken[segment.layer] = combined(taken[segment.layer], own, kernels::Combination::Union);
        layers[segment.layer].emplace_back(shape, static_cast<int>(segment.label));
    }
    Image image{.geometry = grid, .content = Content::Labels, .segmentation = segments};
    for (const auto& shapes : layers) {
        image.channels.push_back(paintLayer(device, shapes, grid.size, labelling.objects.size()));
    }
    return image;
}

Labelling labellingOf(const Image& labels, Classes& classes, const Device& cpu) {
    Labelling labelling{.size = labels.geometry.size};
    const Buffer compact = cpu.allocate<Label>(voxelCount(labelling.size));
    for (int layer = 0; layer < std::ssize(labels.channels); ++layer) {
        const std::vector<Label> values =
            kernels::compactLabels(cpu.share(0, 0), labels.channels[layer]->pixels(cpu),
                                   labelling.size, compact.data<Label>());
        std::vector<Slices> all =
            slicesOfLabels(compact.data<Label>(), labelling.size, values.size(), cpu);
        for (std::size_t i = 1; i < values.size(); ++i) {
            const Segment* segment =
                labels.segmentation ? labels.segmentation->find(layer, values[i]) : nullptr;
            labelling.objects.push_back({.category = categoryOf(segment, classes),
                                         .shape = Shape(std::move(all[i])),
                                         .measures = fmt::format(R"({{"label":{}}})", values[i])});
        }
    }
    return labelling;
}

Image maskImage(const Runs& runs, const Size3& size) {
    return {.geometry = {.size = size},
            .channels = {paintLayer({}, {{Shape(slicesOf(runs)), 1}}, size, 1)},
            .content = Content::Mask};
}

} // namespace voxcaliper
