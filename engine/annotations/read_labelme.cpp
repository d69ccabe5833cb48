#include "engine/annotations/records.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <numbers>

namespace voxcaliper::records {

namespace {

kernels::Ring pointsOf(const Json& shape) {
    kernels::Ring points;
    for (const Json& point : member(shape, "points")) {
        if (!isNumbers(point) || point.size() != 2) {
            throw Error("a point that is not two numbers");
        }
        points.push_back(point.get<kernels::Point>());
    }
    return points;
}

/// With sides of about a pixel.
kernels::Ring circleThrough(const kernels::Point& centre, const kernels::Point& rim) {
    const double radius = std::hypot(rim[0] - centre[0], rim[1] - centre[1]);
    kernels::Ring ring(static_cast<std::size_t>(std::clamp(6 * radius, 12.0, 720.0)));
    for (std::size_t i = 0; i < ring.size(); ++i) {
        const double angle =
            2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(ring.size());
        ring[i] = {centre[0] + radius * std::cos(angle), centre[1] + radius * std::sin(angle)};
    }
    return ring;
}

kernels::Ring outlineOf(const Json& shape) {
    kernels::Ring points = pointsOf(shape);
    const Json& type = member(shape, "shape_type");
    if (type.is_null() || type == "polygon" || (type == "rectangle" && points.size() == 4)) {
        return points;
    }
    if (type != "rectangle" && type != "circle") {
        throw Error("a type other than polygon, rectangle and circle");
    }
    if (points.size() != 2) {
        throw Error("a rectangle or circle that is not two points");
    }
    return type == "circle" ? circleThrough(points[0], points[1])
                            : ringAround(points[0][0], points[0][1], points[1][0], points[1][1]);
}

} // namespace

Dataset readLabelme(const Json& file) {
    Labelling labelling;
    try {
        labelling.size = sizeOf(member(file, "imageWidth"), member(file, "imageHeight"));
    } catch (const Error& cause) {
        throw Error(fmt::format("It has {}.", cause.what()));
    }
    if (const Json& name = member(file, "imagePath"); name.is_string()) {
        labelling.fileName = name;
    }
    Dataset dataset;
    Rejections bad;
    // Shapes of one label and group are the parts of one object.
    std::map<std::pair<std::string, std::string>, std::size_t> groups;
    std::vector<Polygon> polygons;
    const Json& shapes = member(file, "shapes");
    for (std::size_t i = 0; i < shapes.size(); ++i) {
        try {
            const Json& label = member(shapes[i], "label");
            if (!label.is_string() || label.get_ref<const std::string&>().empty()) {
                throw Error("no label");
            }
            const kernels::Ring ring = outlineOf(shapes[i]);
            kernels::checkPolygon({ring}, labelling.size);
            const std::string group = idOf(member(shapes[i], "group_id"));
            const auto [entry, isNew] = groups.try_emplace(
                {label, group.empty() ? fmt::format("#{}", i) : group}, polygons.size());
            if (isNew) {
                polygons.emplace_back();
                labelling.objects.push_back(
                    {.category = dataset.classes.idFor(label),
                     .fields = fieldsOf(shapes[i], {"label", "points", "shape_type", "mask"})});
            }
            polygons[entry->second].push_back(ring);
        } catch (const Error& cause) {
            bad.add(cause.what(), fmt::format("number {}", i + 1));
        }
    }
    for (std::size_t i = 0; i < polygons.size(); ++i) {
        try {
            kernels::checkPolygon(polygons[i], labelling.size);
        } catch (const Error& cause) {
            throw Error(fmt::format("One of its groups has {}.", cause.what()));
        }
        labelling.objects[i].shape = Shape(std::move(polygons[i]));
    }
    dataset.images = {{labelling, {.size = labelling.size}, {"1"}}};
    dataset.holdsItsPicture = member(file, "imageData").is_string();
    dataset.notices = bad.notices("Shapes");
    return dataset;
}

} // namespace voxcaliper::records
