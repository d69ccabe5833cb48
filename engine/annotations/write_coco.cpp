#include "engine/annotations/records.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"

#include <fmt/format.h>

#include <unordered_set>

namespace voxcaliper {

namespace records {
namespace {

/// Keeps each id for the first record that has it, and gives the others unused ones.
class Ids {
public:
    void reserve(const std::string& id) { reserved_.insert(id); }

    Json take(const std::string& wanted) {
        if (!wanted.empty() && taken_.insert(wanted).second) {
            return parseJson(wanted);
        }
        while (reserved_.contains(std::to_string(++last_))) {
        }
        return last_;
    }

private:
    std::unordered_set<std::string> reserved_;
    std::unordered_set<std::string> taken_;
    Index last_ = 0;
};

/// Adds the kept keys that the record lacks.
Json withFields(Json record, const std::string& fields) {
    const Json kept = fields.empty() ? Json::object() : parseJson(fields);
    for (const auto& [key, value] : kept.items()) {
        record.emplace(key, Json(value));
    }
    return record;
}

Json jsonOf(const Polygon& polygon) {
    Json rings = Json::array();
    for (const kernels::Ring& ring : polygon) {
        Json& numbers = rings.emplace_back(Json::array());
        for (const kernels::Point& point : ring) {
            for (const double at : point) {
                numbers.push_back(at == std::floor(at) ? Json(static_cast<Index>(at)) : Json(at));
            }
        }
    }
    return rings;
}

class CocoWriter {
public:
    CocoWriter(const Dataset& dataset, const CocoOptions& options) : options_(options) {
        for (const LabelledImage& image : dataset.images) {
            imageIds_.reserve(image.labelling.id);
            for (const Annotation& object : image.labelling.objects) {
                objectIds_.reserve(object.id);
            }
        }
        for (const Category& category : dataset.classes.categories) {
            add("categories", withFields({{"id", parseJson(category.id)}, {"name", category.name}},
                                         category.fields));
        }
        for (const LabelledImage& image : dataset.images) {
            if (image.labelling.size[2] > 1) {
                addVolume(image);
            } else {
                addPicture(image.labelling);
            }
        }
        const Json rest = withFields(Json::object(), dataset.classes.fields);
        for (const auto& [key, value] : rest.items()) {
            made_.text += fmt::format("{}: {},\n", Json(key).dump(), value.dump());
        }
    }

    CocoText finish() && {
        for (const std::string key : {"volumes", "images", "annotations", "categories"}) {
            if (key != "volumes" || lists_.contains(key)) {
                made_.text += fmt::format("\"{}\": [{}\n]{}", key, lists_[key],
                                          key == "categories" ? "}\n" : ",\n");
            }
        }
        return std::move(made_);
    }

private:
    /// A record a line.
    void add(const std::string& list, const Json& record) {
        std::string& text = lists_[list];
        text += text.empty() ? "\n" : ",\n";
        text += record.dump(-1, ' ', false, Json::error_handler_t::replace);
    }

    static Json imageRecord(const Labelling& labelling, const Json& id) {
        return {{"id", id},
                {"file_name", withBytesEscaped(labelling.fileName)},
                {"width", labelling.size[0]},
                {"height", labelling.size[1]}};
    }

    void addPicture(const Labelling& labelling) {
        const Json id = imageIds_.take(labelling.id);
        add("images", withFields(imageRecord(labelling, id), labelling.fields));
        for (const Annotation& object : labelling.objects) {
            addObject({{"id", objectIds_.take(object.id)}, {"image_id", id}}, object,
                      sliceOf(object.shape.voxels(labelling.size), 0), labelling.size);
        }
    }

    void addVolume(const LabelledImage& image) {
        const auto& [labelling, grid, unused] = image;
        Json direction;
        for (int i = 0; i < 9; ++i) {
            direction.push_back(grid.axes[i % 3][i / 3] + 0.0);
        }
        add("volumes", {{"id", ++volumes_},
                        {"file_name", withBytesEscaped(labelling.fileName)},
                        {"size", labelling.size},
                        {"spacing", grid.spacing},
                        {"unit", grid.unit},
                        {"origin", grid.origin},
                        {"direction", direction},
                        {"space", grid.isAnatomical ? Json("LPS") : Json()}});
        std::vector<Json> ids;
        for (Index z = 0; z < labelling.size[2]; ++z) {
            Json record = imageRecord(labelling, ids.emplace_back(imageIds_.take({})));
            record.update({{"volume_id", volumes_}, {"slice", z}});
            add("images", record);
        }
        for (const Annotation& object : labelling.objects) {
            ++instances_;
            for (const auto& [z, runs] : object.shape.slices()) {
                addObject({{"id", objectIds_.take({})},
                           {"image_id", ids.at(z)},
                           {"instance_id", instances_}},
                          object, *runs, labelling.size);
            }
        }
    }

    /// Empty where run lengths are to be written.
    Polygon polygonFor(const Annotation& object, const Runs& runs, Index height) const {
        using enum CocoOptions::Encoding;
        if (options_.encoding == RunLengths) {
            return {};
        }
        if (!object.shape.polygon().empty()) {
            return object.shape.polygon();
        }
        if (options_.encoding == Automatic &&
            (object.isCrowd || !kernels::outlineOf(runs, height).holes.empty())) {
            return {};
        }
        const Polygon exact = kernels::exactPolygon(runs, height);
        return options_.tolerance > 0 ? kernels::simplified(exact, options_.tolerance) : exact;
    }

    void addObject(Json record, const Annotation& object, const Runs& runs, const Size3& size) {
        record["category_id"] = parseJson(object.category);
        record["iscrowd"] = object.isCrowd ? 1 : 0;
        record = withFields(std::move(record), object.measures);
        const Polygon polygon = polygonFor(object, runs, size[1]);
        const bool isSimplified =
            options_.tolerance > 0 && !polygon.empty() && object.shape.polygon().empty();
        const Runs written = isSimplified ? kernels::rasterize(polygon, size) : runs;
        record.emplace("area", Json(kernels::areaOf(written)));
        record.emplace("bbox", Json(kernels::boxOf(written, size[1])));
        if (!object.isBox) {
            // COCO's own crowds have plain counts.
            const bool isCompressed =
                !object.isCrowd || options_.encoding == CocoOptions::Encoding::RunLengths;
            record["segmentation"] =
                polygon.empty() ? runLengthsOf(runs, size, isCompressed) : jsonOf(polygon);
            ++(polygon.empty() ? made_.runLengths : made_.polygons);
        }
        add("annotations", withFields(std::move(record), object.fields));
    }

    CocoOptions options_;
    CocoText made_{"{"};
    std::map<std::string, std::string> lists_;
    Ids imageIds_;
    Ids objectIds_;
    Index volumes_ = 0;
    Index instances_ = 0;
};

/// Each object's voxels in the order in which a reader meets them: volumes first.
std::vector<std::pair<const Shape*, Size3>> shapesOf(const Dataset& dataset) {
    std::vector<std::pair<const Shape*, Size3>> shapes;
    for (const bool ofVolumes : {true, false}) {
        for (const LabelledImage& image : dataset.images) {
            for (const Annotation& object : image.labelling.objects) {
                if ((image.labelling.size[2] > 1) == ofVolumes &&
                    !(ofVolumes && object.shape.slices().empty())) {
                    shapes.emplace_back(&object.shape, image.labelling.size);
                }
            }
        }
    }
    return shapes;
}

double leastOverlapOf(const Dataset& drawn, const Dataset& read) {
    const auto before = shapesOf(drawn);
    const auto after = shapesOf(read);
    double least = before.size() == after.size() ? 1 : 0;
    for (std::size_t i = 0; i < before.size() && least > 0; ++i) {
        const Slices a = before[i].first->voxels(before[i].second);
        const Slices b = after[i].first->voxels(after[i].second);
        if (!haveSameVoxels(a, b)) {
            const Index common = voxelsOf(combined(a, b, kernels::Combination::Intersection));
            least = std::min(least, static_cast<double>(common) /
                                        static_cast<double>(voxelsOf(a) + voxelsOf(b) - common));
        }
    }
    return least;
}

} // namespace
} // namespace records

CocoText formatCoco(const Dataset& dataset, const CocoOptions& options) {
    CocoText coco = records::CocoWriter(dataset, options).finish();
    const Dataset read = parseAnnotations(coco.text);
    coco.leastOverlap = records::leastOverlapOf(dataset, read);
    if (!read.notices.empty() || (coco.leastOverlap < 1 && options.tolerance == 0)) {
        throw Error("The COCO file was not written, because reading it back did not give the same "
                    "objects." +
                    (read.notices.empty() ? "" : ' ' + read.notices.front()));
    }
    return coco;
}

void writeCoco(const std::filesystem::path& path, const CocoText& coco) {
    if (!io::hasEnding(path, ".json")) {
        throw io::fileError("write", path, "The name of a COCO file must end in .json.");
    }
    io::replaceFile(path, [&](std::ostream& file) { file << coco.text; });
}

} // namespace voxcaliper
