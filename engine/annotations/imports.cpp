#include "engine/annotations/imports.h"

#include "engine/annotations/label_images.h"
#include "engine/data/grids.h"
#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/io/formats.h"

#include <fmt/format.h>

#include "engine/sources/sources.h"
#include <set>

namespace voxcaliper {

namespace imports {
namespace {

namespace fs = std::filesystem;

bool isThere(const fs::path& path) {
    std::error_code cannotTell;
    return fs::exists(path, cannotTell);
}

fs::path pathOf(std::string fileName) {
    std::ranges::replace(fileName, '\\', '/');
    return fileName;
}

/// Each image's path, in the place that has the first that can be found; empty where none can.
std::vector<fs::path> findImages(const Dataset& dataset, const std::vector<fs::path>& folders) {
    for (const LabelledImage& probe : dataset.images) {
        for (std::size_t way = 0; way < 2 * folders.size(); ++way) {
            const auto placeOf = [&](const LabelledImage& image) {
                const auto under = [&](const fs::path& name) {
                    return (folders[way / 2] / (way % 2 == 0 ? name : name.filename()))
                        .lexically_normal();
                };
                const std::string& name = image.labelling.fileName;
                const fs::path restored = under(pathOf(withBytesRestored(name)));
                return isThere(restored) ? restored : under(pathOf(name));
            };
            if (!probe.labelling.fileName.empty() && isThere(placeOf(probe))) {
                std::vector<fs::path> paths(dataset.images.size());
                std::ranges::transform(dataset.images, paths.begin(), placeOf);
                return paths;
            }
        }
    }
    return {};
}

/// Makes the data set's objects name `classes`, which gain those that they lack.
void adoptClasses(Classes& classes, Dataset& dataset) {
    if (classes.categories.empty()) {
        classes = dataset.classes;
        return;
    }
    std::map<std::string, std::string> ids;
    const Classes before = classes;
    for (Category category : dataset.classes.categories) {
        const std::size_t known = classes.categories.size();
        // A data set that has both "Cat" and "cat" means two classes.
        const std::string spelling = spellingAmong(before, category.name);
        const bool isRespelt = spellingAmong(dataset.classes, spelling) == category.name;
        const std::string id = classes.idFor(isRespelt ? spelling : category.name, category.id);
        ids[category.id] = id;
        category.id = id;
        if (classes.categories.size() > known) {
            category.colour = classes.categories.back().colour;
            classes.categories.back() = category;
        }
    }
    for (LabelledImage& image : dataset.images) {
        for (Annotation& object : image.labelling.objects) {
            object.category = ids.at(object.category);
        }
    }
}

void addNoticesOf(const fs::path& file, const Dataset& dataset, Imported& imported) {
    for (const std::string& notice : dataset.notices) {
        imported.notices.push_back(fmt::format("\"{}\": {}", file.filename().string(), notice));
    }
}

Dataset readLabelImage(const fs::path& path, const Geometry& grid, const Device& cpu) {
    Image labels = asLabels(io::readImage(path, {}, cpu.share(0, 0), grid).image);
    return io::namingTheFile("open", path, [&] {
        if (!labels.geometry.spacingIsKnown[0] && labels.geometry.size != grid.size) {
            throw Error(
                "It differs in size from its image. Choose a label image of the same size.");
        }
        labels =
            onGrid(cpu.share(0, 0), labels.segmentation ? labels : asScalar(cpu, labels), grid);
        Dataset dataset;
        dataset.images = {{labellingOf(labels, dataset.classes, cpu.share(0, 0))}};
        return dataset;
    });
}

class Importer {
public:
    Importer(Evaluator& evaluator, Device cpu)
        : evaluator_(evaluator), cpu_(std::move(cpu)),
          made_{evaluator.document().attached.get<Classes>()} {
        const Items& items = evaluator.document().items;
        for (std::size_t i = 0; i < items.size(); ++i) {
            items_.push_back(items[i]);
            byStem_.emplace(withBytesEscaped(stemOf(items[i].sources.front().name())), i);
        }
    }

    void add(const fs::path& file, bool isAlone) {
        const bool isJson = io::hasEnding(file, ".json");
        Dataset dataset = isJson ? readAnnotations(file) : Dataset();
        isAlone = isAlone && dataset.images.size() <= 1;
        if (!isJson) {
            const std::optional<std::size_t> item = itemNamed(file.filename().string(), isAlone);
            if (!item) {
                return;
            }
            const Geometry grid = evaluator_.gridOf(*item);
            dataset = io::hasEnding(file, ".txt") ? readYolo(file, grid.size)
                                                  : readLabelImage(file, grid, cpu_);
        }
        addNoticesOf(file, dataset, made_);
        adoptClasses(made_.classes, dataset);
        for (const LabelledImage& image : dataset.images) {
            const std::string name = isJson ? image.labelling.fileName : file.filename().string();
            if (const std::optional<std::size_t> item = itemNamed(name, isAlone)) {
                io::namingTheFile("import", file, [&] { addTo(*item, image.labelling); });
            }
        }
    }

    Imported finish() && {
        if (matches_ == 0) {
            throw Error("None of these annotations is for an image that is open. They are matched "
                        "by file name, so open the images that they name.");
        }
        addNotices(made_.notices, unmatched_.notices("Annotated images"));
        made_.items = Items(std::move(items_));
        return std::move(made_);
    }

private:
    std::optional<std::size_t> itemNamed(const std::string& name, bool isAlone) {
        const std::string stem = withBytesEscaped(stemOf(name));
        const std::size_t namesakes = byStem_.count(stem);
        if (namesakes == 1) {
            return byStem_.find(stem)->second;
        }
        if (isAlone) {
            return evaluator_.document().currentItem;
        }
        unmatched_.add(namesakes == 0 ? "not being open" : "a name that several images have",
                       withBytesEscaped(name));
        return std::nullopt;
    }

    void addTo(std::size_t item, const Labelling& more) {
        auto& own = items_[item].attached.change<Labelling>();
        if (item == evaluator_.document().currentItem) {
            more.checkFits(evaluator_.gridOf(item).size);
        }
        if (own.objects.empty()) {
            own.size = more.size;
        }
        more.checkFits(own.size);
        if (own.id.empty() && !more.id.empty()) {
            std::tie(own.id, own.fileName, own.fields) =
                std::tie(more.id, more.fileName, more.fields);
        }
        // An empty label file says that the image is background.
        own.isDone = own.isDone || (more.objects.empty() && own.objects.empty() && more.id.empty());
        own.objects.insert(own.objects.end(), more.objects.begin(), more.objects.end());
        made_.added += std::ssize(more.objects);
        ++matches_;
    }

    Evaluator& evaluator_;
    Device cpu_;
    Imported made_;
    std::vector<Item> items_;
    std::multimap<std::string, std::size_t> byStem_;
    Rejections unmatched_;
    Index matches_ = 0;
};

} // namespace
} // namespace imports

std::vector<std::filesystem::path> usualImageFolders(const std::filesystem::path& file) {
    const std::string stem = file.stem().string();
    const std::string split = stem.substr(stem.find_last_of('_') + 1);
    std::vector<std::filesystem::path> folders;
    for (const std::filesystem::path& near :
         {file.parent_path(), file.parent_path().parent_path()}) {
        folders.insert(folders.end(),
                       {near, near / "images", near / split, near / "images" / split});
    }
    return folders;
}

Items picturesIn(const std::filesystem::path& folder) {
    using enum io::FormatId;
    std::set<std::filesystem::path> paths;
    io::namingTheFile("open", folder, [&] {
        for (const auto& entry : std::filesystem::directory_iterator(folder)) {
            const io::Format* format = io::endingOf(entry.path()).format;
            if (format != nullptr && !entry.path().filename().string().starts_with('.') &&
                std::ranges::count(std::array{Png, Jpeg, Bmp, Tiff, OmeTiff}, format->id) > 0) {
                paths.insert(entry.path());
            }
        }
    });
    std::vector<Item> items(paths.size());
    std::ranges::transform(paths, items.begin(),
                           [](const auto& path) { return Item{{fileSource(path)}}; });
    return Items(std::move(items));
}

std::optional<Imported> openAnnotations(const std::vector<std::filesystem::path>& files,
                                        const std::filesystem::path& folder, const Device& cpu) {
    using namespace imports;
    Imported made;
    std::vector<Item> items;
    for (const fs::path& file : files) {
        cpu.checkpoint(static_cast<double>(&file - files.data()) /
                       static_cast<double>(files.size()));
        Dataset dataset = readAnnotations(file);
        if (dataset.images.empty()) {
            throw io::fileError("open", file, "It lists no images, so there is nothing to label.");
        }
        std::vector<fs::path> paths = findImages(
            dataset, folder.empty() ? usualImageFolders(fs::absolute(file)) : std::vector{folder});
        if (paths.empty() && !dataset.holdsItsPicture) {
            return std::nullopt;
        }
        paths.resize(dataset.images.size(), fs::absolute(file));
        addNoticesOf(file, dataset, made);
        adoptClasses(made.classes, dataset);
        for (std::size_t i = 0; i < paths.size(); ++i) {
            items.push_back({.sources = {fileSource(paths[i])},
                             .attached = Attachments::of(std::move(dataset.images[i].labelling))});
        }
    }
    const auto hasImage = [](const Item& item) { return isThere(item.sources.front().path); };
    made.first = std::ranges::find_if(items, hasImage) - items.begin();
    if (const Index missing = std::ssize(items) - std::ranges::count_if(items, hasImage);
        missing > 0) {
        made.notices.push_back(fmt::format(
            "Some images are missing: {}, the first being \"{}\". Their objects are kept.", missing,
            std::ranges::find_if_not(items, hasImage)->sources.front().path.string()));
    }
    made.items = Items(std::move(items));
    return made;
}

Imported importAnnotations(Evaluator& evaluator, const std::vector<std::filesystem::path>& files,
                           const Device& cpu) {
    imports::Importer importer(evaluator, cpu);
    for (const std::filesystem::path& file : files) {
        if (!io::hasEnding(file, ".txt") || yolo::isLabelFile(file)) {
            importer.add(file, files.size() == 1);
        }
    }
    return std::move(importer).finish();
}

} // namespace voxcaliper
