#include "engine/annotations/records.h"
#include "engine/io/picture_parts.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <numbers>

namespace voxcaliper::records {

namespace {

/// Of points, and half the width of lines, as labelme draws them into its own masks.
constexpr double penRadius = 5;

kernels::Ring pointsOf(const Json& shape) {
    kernels::Ring points;
    for (Json point : member(shape, "points")) {
        readTextAsNumbers(point);
        if (!isNumbers(point) || point.size() != 2) {
            throw Error("a point that is not two numbers");
        }
        points.push_back(point.get<kernels::Point>());
    }
    return points;
}

/// With sides of about a pixel.
kernels::Ring circleAround(const kernels::Point& centre, double radius) {
    kernels::Ring ring(static_cast<std::size_t>(std::clamp(6 * radius, 12.0, 720.0)));
    for (std::size_t i = 0; i < ring.size(); ++i) {
        const double angle =
            2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(ring.size());
        ring[i] = {centre[0] + radius * std::cos(angle), centre[1] + radius * std::sin(angle)};
    }
    return ring;
}

/// A band along each stretch, and a disc at each bend.
Polygon strokeAlong(const kernels::Ring& points) {
    Polygon parts;
    for (std::size_t i = 1; i < points.size(); ++i) {
        const kernels::Point& from = points[i - 1];
        const kernels::Point& to = points[i];
        const double angle = std::atan2(to[1] - from[1], to[0] - from[0]);
        const double x = -penRadius * std::sin(angle);
        const double y = penRadius * std::cos(angle);
        parts.push_back({{from[0] + x, from[1] + y},
                         {to[0] + x, to[1] + y},
                         {to[0] - x, to[1] - y},
                         {from[0] - x, from[1] - y}});
        if (i > 1) {
            parts.push_back(circleAround(from, penRadius));
        }
    }
    return parts;
}

bool isPenMark(const Json& type) {
    return type == "point" || type == "points" || type == "line" || type == "linestrip";
}

Polygon outlineOf(const Json& type, const kernels::Ring& points) {
    if (type.is_null() || type == "polygon" ||
        (points.size() == 4 &&
         (type == "rectangle" || type == "oriented_rectangle" || type == "rotation"))) {
        return {points};
    }
    if (points.size() == 2 && type == "rectangle") {
        return {kernels::ringAround(points[0][0], points[0][1], points[1][0], points[1][1])};
    }
    if (points.size() == 2 && type == "circle") {
        return {circleAround(points[0],
                             std::hypot(points[1][0] - points[0][0], points[1][1] - points[0][1]))};
    }
    Polygon parts;
    if (type == "line" || type == "linestrip") {
        parts = strokeAlong(points);
    } else if (isPenMark(type)) {
        std::ranges::transform(points, std::back_inserter(parts), [](const kernels::Point& at) {
            return circleAround(at, penRadius);
        });
    }
    if (parts.empty()) {
        throw Error("a type that labelme lacks, or the wrong number of points for its type");
    }
    return parts;
}

/// The shape holds a picture of its box, whose first pixel lies at the first point.
Runs maskOf(const Json& shape, const kernels::Ring& points, const Size3& size) {
    if (points.size() != 2) {
        throw Error("a mask without the two corners of its box");
    }
    const io::GreyPicture mask = io::decodeBase64Png(textOf(member(shape, "mask")));
    const auto startOf = [&](int axis) {
        return static_cast<Index>(
            std::clamp(std::min(points[0][axis], points[1][axis]), -1e9, 1e9));
    };
    const Index left = startOf(0);
    const Index top = startOf(1);
    Runs runs;
    for (Index x = std::max(left, Index{0}); x < std::min(left + mask.size[0], size[0]); ++x) {
        for (Index y = std::max(top, Index{0}); y < std::min(top + mask.size[1], size[1]); ++y) {
            if (mask.values[(y - top) * mask.size[0] + x - left] != 0) {
                kernels::appendRun(runs, x * size[1] + y, x * size[1] + y + 1);
            }
        }
    }
    return runs;
}

/// The shapes of one label and group.
struct ObjectParts {
    Polygon polygon;
    Runs pixels;

    Shape joined(const Size3& size) const {
        kernels::checkPolygon(polygon, size);
        if (pixels.empty()) {
            return Shape(polygon);
        }
        return Shape(slicesOf(kernels::combineRuns(pixels, kernels::rasterize(polygon, size),
                                                   kernels::Combination::Union)));
    }
};

ObjectParts partsOf(const Json& shape, const Size3& size) {
    const Json& type = member(shape, "shape_type");
    if (type == "mask") {
        return {.pixels = maskOf(shape, pointsOf(shape), size)};
    }
    const Polygon polygon = outlineOf(type, pointsOf(shape));
    kernels::checkPolygon(polygon, size);
    return {polygon};
}

} // namespace

Dataset readLabelme(const Json& file) {
    Labelling labelling{.fileName = textOf(member(file, "imagePath"))};
    try {
        labelling.size = sizeOf(member(file, "imageWidth"), member(file, "imageHeight"));
    } catch (const Error& cause) {
        throw Error(fmt::format("It has {}.", cause.what()));
    }
    Dataset dataset;
    Rejections bad;
    std::map<std::pair<std::string, std::string>, std::size_t> groups;
    std::vector<ObjectParts> objects;
    bool hasPenMarks = false;
    const Json& shapes = member(file, "shapes");
    for (std::size_t i = 0; i < shapes.size(); ++i) {
        try {
            const Json& given = member(shapes[i], "label");
            const std::string label = given.is_number() ? idOf(given) : textOf(given);
            if (label.empty()) {
                throw Error("no label");
            }
            const ObjectParts own = partsOf(shapes[i], labelling.size);
            const std::string category =
                dataset.classes.idFor(spellingAmong(dataset.classes, label));
            Json group = member(shapes[i], "group_id");
            readTextAsNumbers(group);
            const bool isAlone = idOf(group).empty() || isEmptyText(group);
            const auto [entry, isNew] = groups.try_emplace(
                {category, isAlone ? fmt::format("#{}", i) : idOf(group)}, objects.size());
            if (isNew) {
                objects.emplace_back();
                labelling.objects.push_back(
                    {.category = category,
                     .fields = fieldsOf(shapes[i], {"label", "points", "shape_type", "mask"})});
            }
            ObjectParts& whole = objects[entry->second];
            whole.polygon.insert(whole.polygon.end(), own.polygon.begin(), own.polygon.end());
            whole.pixels =
                kernels::combineRuns(whole.pixels, own.pixels, kernels::Combination::Union);
            hasPenMarks = hasPenMarks || isPenMark(member(shapes[i], "shape_type"));
        } catch (const Error& cause) {
            bad.add(cause.what(), fmt::format("number {}", i + 1));
        }
    }
    for (std::size_t i = 0; i < objects.size(); ++i) {
        try {
            labelling.objects[i].shape = objects[i].joined(labelling.size);
        } catch (const Error& cause) {
            throw Error(fmt::format("One of its groups has {}.", cause.what()));
        }
    }
    dataset.images = {{labelling, {.size = labelling.size}, {"1"}}};
    dataset.holdsItsPicture = member(file, "imageData").is_string();
    dataset.notices = bad.notices("Shapes");
    if (hasPenMarks) {
        dataset.notices.emplace_back(
            "Points and lines are drawn 10 pixels wide, as in labelme's own masks.");
    }
    checkIsUsable(dataset, bad);
    return dataset;
}

} // namespace voxcaliper::records
