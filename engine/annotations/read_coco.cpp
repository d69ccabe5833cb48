#include "engine/annotations/records.h"
#include "engine/data/text.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

namespace voxcaliper {

namespace records {
namespace {

template <std::size_t Count>
std::array<double, Count> numbersOf(const Json& list, std::array<double, Count> otherwise) {
    const bool fits = isNumbers(list) && list.size() == Count;
    return fits ? list.get<std::array<double, Count>>() : otherwise;
}

Geometry gridOf(const Json& volume) {
    const Json& given = member(volume, "size");
    const bool hasThree = given.is_array() && given.size() == 3;
    Geometry grid{.size = sizeOf(hasThree ? given[0] : Json(), hasThree ? given[1] : Json())};
    grid.size[2] = sizeOf(given[2], 1)[0];
    grid.unit = standardUnit(textOf(member(volume, "unit"))).value_or(grid.unit);
    grid.spacing = numbersOf(member(volume, "spacing"), grid.spacing);
    grid.spacingIsKnown.fill(grid.isCalibrated());
    grid.origin = numbersOf(member(volume, "origin"), grid.origin);
    const auto direction = numbersOf<9>(member(volume, "direction"), {1, 0, 0, 0, 1, 0, 0, 0, 1});
    for (int i = 0; i < 9; ++i) {
        grid.axes[i % 3][i / 3] = direction[i];
    }
    grid.isAnatomical = member(volume, "space") == "LPS";
    try {
        checkSize(grid.size);
        checkPlacement(grid);
    } catch (const Error&) {
        throw Error("an impossible size or geometry for a volume");
    }
    return grid;
}

class CocoReader {
public:
    /// Told each good annotation's place in the file, its shape and its image's size.
    using Watcher = std::function<void(std::size_t, const Shape&, const Size3&)>;

    Dataset read(const Json& file, const Watcher& watch = {}) {
        isResults_ = file.is_array();
        if (!isResults_) {
            if (!member(file, "images").is_array()) {
                throw Error("It is neither COCO, which has a list of \"images\", nor labelme. "
                            "Choose a file in one of these formats.");
            }
            all_.classes.fields =
                fieldsOf(file, {"images", "annotations", "categories", "volumes"});
            eachRecord(listOf(file, "categories"), "Categories", &CocoReader::addCategory);
            eachRecord(listOf(file, "volumes"), "Volumes", &CocoReader::addVolume);
            eachRecord(listOf(file, "images"), "Images", &CocoReader::addImage);
        }
        watch_ = watch;
        const Rejections damaged = eachRecord(isResults_ ? file : listOf(file, "annotations"),
                                              "Annotations", &CocoReader::addAnnotation);
        if (!refusal_.empty()) {
            throw Error(refusal_);
        }
        checkIsUsable(all_, damaged);
        if (!unlisted_.empty() && !isResults_) {
            all_.notices.push_back(fmt::format("The annotations use categories that the file does "
                                               "not list, so these are added: {}.",
                                               listed(unlisted_ | std::views::take(50))));
        }
        return std::move(all_);
    }

private:
    struct Place {
        std::size_t image;
        Index slice;
    };

    static const Json& listOf(const Json& file, const char* key) {
        const Json& list = member(file, key);
        if (!list.is_array() && !list.is_null()) {
            throw Error(fmt::format("Its \"{}\" is not a list.", key));
        }
        return list;
    }

    Rejections eachRecord(const Json& list, const char* kind,
                          void (CocoReader::*add)(const Json&)) {
        Rejections bad;
        for (place_ = 0; place_ < list.size(); ++place_) {
            try {
                (this->*add)(list[place_]);
            } catch (const Error& cause) {
                const std::string id = idOf(member(list[place_], "id"));
                bad.add(cause.what(), id.empty() ? fmt::format("record {}", place_) : "id " + id);
            }
        }
        addNotices(all_.notices, bad.notices(kind));
        return bad;
    }

    template <class Known>
    static std::string newIdOf(const Json& record, const Known& known) {
        const std::string id = idOf(member(record, "id"));
        if (id.empty() || known.contains(id)) {
            throw Error(id.empty() ? "no id" : "an id that is already used");
        }
        return id;
    }

    void keepCategory(Category category) {
        category.name = category.name.empty() ? "class " + category.id : category.name;
        categoryIds_.insert(category.id);
        all_.classes.categories.push_back(std::move(category));
    }

    Rgb nextColour() const { return labelColour(std::ssize(all_.classes.categories) + 1); }

    void addCategory(const Json& record) {
        const std::string id = newIdOf(record, categoryIds_);
        Rgb colour = numbersOf(member(record, "color"), nextColour() * 255) * (1.0 / 255);
        std::ranges::transform(colour, colour.begin(),
                               [](double part) { return std::clamp(part, 0.0, 1.0); });
        keepCategory(
            {id, textOf(member(record, "name")), colour, fieldsOf(record, {"id", "name"})});
    }

    void addVolume(const Json& record) {
        const std::string id = newIdOf(record, volumes_);
        const Geometry grid = gridOf(record);
        volumes_[id] = all_.images.size();
        all_.images.push_back(
            {{.size = grid.size, .fileName = textOf(member(record, "file_name"))}, grid});
    }

    void addImage(const Json& record) {
        const std::string given = idOf(member(record, "id"));
        const auto [first, isNew] = fileNames_.emplace(given, textOf(member(record, "file_name")));
        if (!isNew && !given.empty() && first->second != textOf(member(record, "file_name"))) {
            refusal_ = fmt::format("Two of its images have the id {}, so their objects cannot be "
                                   "told apart. Give each image its own id.",
                                   given);
        }
        const std::string id = newIdOf(record, images_);
        const Size3 size = sizeOf(member(record, "width"), member(record, "height"));
        if (const auto volume = volumes_.find(idOf(member(record, "volume_id")));
            volume != volumes_.end()) {
            LabelledImage& whole = all_.images[volume->second];
            const Index slice = wholeNumberOf(member(record, "slice")).value_or(-1);
            if (slice < 0 || slice >= whole.grid.size[2] || size[0] != whole.grid.size[0] ||
                size[1] != whole.grid.size[1]) {
                throw Error("a slice that does not fit its volume");
            }
            images_[id] = {volume->second, slice};
            whole.recordIds.push_back(id);
            return;
        }
        images_[id] = {all_.images.size(), 0};
        all_.images.push_back({{.size = size,
                                .id = id,
                                .fileName = textOf(member(record, "file_name")),
                                .fields = fieldsOf(record, {"id", "width", "height", "file_name"})},
                               {.size = size},
                               {id}});
    }

    /// Results list no images, so their run lengths must tell the size.
    Place placeOf(const Json& record) {
        const std::string id = idOf(member(record, "image_id"));
        if (isResults_ && !id.empty() && !images_.contains(id)) {
            const Size3 size = sizeOfRunLengths(member(record, "segmentation"));
            addImage({{"id", member(record, "image_id")}, {"width", size[0]}, {"height", size[1]}});
        }
        if (!images_.contains(id)) {
            if (!id.empty() && fileNames_.contains(id)) {
                refusal_ = fmt::format("Its image {} has objects, but no usable width and height. "
                                       "Add them to that image's record.",
                                       id);
            }
            throw Error("an unknown image id");
        }
        return images_.at(id);
    }

    void addAnnotation(const Json& record) {
        const Place place = placeOf(record);
        Labelling& labelling = all_.images[place.image].labelling;
        Annotation object{.category = idOf(member(record, "category_id")),
                          .shape = shapeOf(record, labelling.size),
                          .isCrowd = isCrowd(record),
                          .isBox = isBoxAlone(record),
                          .id = idOf(member(record, "id")),
                          .fields =
                              fieldsOf(record, {"id", "image_id", "category_id", "segmentation",
                                                "iscrowd", "area", "bbox", "label"})};
        if (object.category.empty()) {
            throw Error("no category id");
        }
        Json measures;
        for (const char* key : {"area", "bbox", "label", object.isBox ? "segmentation" : "area"}) {
            if (record.contains(key)) {
                measures[key] = record[key];
            }
        }
        object.measures = measures.is_null() ? "" : measures.dump();
        if (!categoryIds_.contains(object.category)) {
            keepCategory({unlisted_.emplace_back(object.category), {}, nextColour()});
        }
        if (watch_) {
            watch_(place_, object.shape, labelling.size);
        }
        if (labelling.size[2] > 1) {
            addSlice(record, place, std::move(object));
        } else {
            labelling.objects.push_back(std::move(object));
        }
    }

    /// The records of one instance make one object.
    void addSlice(const Json& record, const Place& place, Annotation part) {
        Labelling& labelling = all_.images[place.image].labelling;
        Slices voxels;
        setSlice(voxels, place.slice, sliceOf(part.shape.voxels(labelling.size), 0));
        const std::string instance = idOf(member(record, "instance_id"));
        const auto [entry, isNew] = instances_.try_emplace(
            {place.image, instance.empty() ? fmt::format("#{}", place_) : instance},
            labelling.objects.size());
        if (isNew) {
            part.id.clear();
            part.shape = {};
            labelling.objects.push_back(std::move(part));
        }
        Annotation& whole = labelling.objects[entry->second];
        whole.reshape(Shape(combined(whole.shape.slices(), voxels, kernels::Combination::Union)));
    }

    Dataset all_;
    bool isResults_ = false;
    Watcher watch_;
    /// Of the record that is being read, in its list.
    std::size_t place_ = 0;
    std::unordered_set<std::string> categoryIds_;
    std::vector<std::string> unlisted_;
    std::unordered_map<std::string, std::size_t> volumes_;
    std::unordered_map<std::string, Place> images_;
    /// By id, also of the images that are left out.
    std::unordered_map<std::string, std::string> fileNames_;
    /// Why good annotations would be lost or misplaced; mostly empty.
    std::string refusal_;
    std::map<std::pair<std::size_t, std::string>, std::size_t> instances_;
};

Json parseFile(std::string_view text) {
    Json file = parseJsonWithNonFinite(text);
    readFileAsNumbers(file);
    return file;
}

bool isLabelme(const Json& file) {
    return member(file, "shapes").is_array() && !file.contains("images");
}

} // namespace
} // namespace records

Dataset parseAnnotations(std::string_view text) {
    const Json file = records::parseFile(text);
    return records::isLabelme(file) ? records::readLabelme(file) : records::CocoReader().read(file);
}

Dataset readAnnotations(const std::filesystem::path& path) {
    return io::namingTheFile("open", path, [&] { return parseAnnotations(readJsonText(path)); });
}

Dataset compressAnnotations(const std::filesystem::path& from, const std::filesystem::path& to) {
    Json file =
        io::namingTheFile("open", from, [&] { return records::parseFile(readJsonText(from)); });
    if (records::isLabelme(file)) {
        Dataset dataset =
            io::namingTheFile("open", from, [&] { return records::readLabelme(file); });
        writeCoco(to, formatCoco(dataset, {CocoOptions::Encoding::RunLengths}));
        return dataset;
    }
    std::map<std::size_t, Json> kept;
    Dataset dataset = io::namingTheFile("open", from, [&] {
        return records::CocoReader().read(
            file, [&](std::size_t place, const Shape& shape, const Size3& size) {
                kept[place] = records::runLengthsOf(sliceOf(shape.voxels(size), 0), size, true);
            });
    });
    if (file.is_array() || records::member(file, "annotations").is_array()) {
        Json& list = file.is_array() ? file : file["annotations"];
        Json good = Json::array();
        for (auto& [place, runLengths] : kept) {
            if (!records::isBoxAlone(list[place])) {
                list[place]["segmentation"] = std::move(runLengths);
            }
            good.push_back(std::move(list[place]));
        }
        list = std::move(good);
    }
    writeCoco(to, {file.dump() + '\n'});
    return dataset;
}

} // namespace voxcaliper
