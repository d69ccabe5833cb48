#pragma once

#include "engine/annotations/shape.h"
#include "engine/data/segmentation.h"

/// Objects that are labelled by hand. Ids are JSON texts, since COCO's may be numbers or strings,
/// and an empty one is given on export. Each `fields` is a JSON object, or empty: whatever else the
/// imported record had, which goes out again as it came.
namespace voxcaliper {

struct Category {
    std::string id;
    std::string name;
    Rgb colour{};
    std::string fields;

    bool operator==(const Category&) const = default;
};

/// What all images of a data set share.
struct Classes {
    static constexpr const char* attachedAs = "classes";

    std::vector<Category> categories;
    std::string fields;

    bool operator==(const Classes&) const = default;

    std::string cacheKey() const;
    bool isHandWork() const { return !categories.empty(); }

    /// Null when there is none.
    const Category* find(const std::string& id) const;
    /// For many lookups.
    std::map<std::string, const Category*> byId() const;
    /// The id of the one with this name, which is added if need be, under `wanted` if that is free.
    std::string idFor(const std::string& name, const std::string& wanted = {});
};

struct Annotation {
    /// Its category's id.
    std::string category;
    Shape shape;
    bool isCrowd = false;
    /// Whether it came as a box alone, of which `shape` is the outline.
    bool isBox = false;
    std::string id;
    std::string fields;
    /// Like `fields`, for the area and box, which hold only until the shape changes.
    std::string measures;
    /// From the views.
    bool isHidden = false;

    bool operator==(const Annotation&) const = default;

    void reshape(Shape changed);
    /// Makes it the upright box around the polygon, to a hundredth of a pixel, which is exported
    /// so.
    void reshapeAsBox(const Polygon& polygon);
};

/// One image's objects, which may overlap.
struct Labelling {
    static constexpr const char* attachedAs = "labelling";

    std::vector<Annotation> objects;
    /// Of the image that they were drawn on; 0 until there is one.
    Size3 size{};
    bool isDone = false;
    std::string id;
    /// As the imported file names the image.
    std::string fileName;
    std::string fields;

    bool operator==(const Labelling&) const = default;

    std::string cacheKey() const;
    bool isHandWork() const { return isDone || !objects.empty(); }

    /// Throws Error where the objects are of an image of another size.
    void checkFits(const Size3& imageSize) const;
    bool hasOverlaps() const;
    /// Each object's class, numbered where the class has several.
    std::vector<std::string> names(const Classes& classes) const;
};

/// One image's objects with their classes, as an editor works on them.
struct Segments {
    Classes classes;
    Labelling labelling;
};

} // namespace voxcaliper
