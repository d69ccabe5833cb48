#include "engine/annotations/exports.h"

#include "engine/annotations/label_images.h"
#include "engine/io/formats.h"

#include <fmt/format.h>

#include "engine/io/image_file.h"
#include <set>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

bool isLabelled(const Item& item) {
    return item.attached.get<Labelling>().isHandWork();
}

/// For each image. None may be one of the items' sources.
std::vector<fs::path> labelPaths(const fs::path& folder, const Dataset& dataset, const Items& items,
                                 LabelFiles kind) {
    std::error_code ignored; // The write will name what is wrong with a path.
    std::set<fs::path> sources;
    for (std::size_t i = 0; i < items.size(); ++i) {
        for (const Source& source : items[i].sources) {
            sources.insert(fs::weakly_canonical(source.path, ignored));
        }
    }
    std::vector<fs::path> paths;
    for (const std::string& stem : stemsOf(dataset)) {
        const char* flat = dataset.images[paths.size()].labelling.size[2] > 1 ? ".nii.gz" : ".png";
        paths.push_back(folder / (stem + (kind == LabelFiles::Segmentations ? ".seg.nrrd" : flat)));
        if (sources.contains(fs::weakly_canonical(paths.back(), ignored))) {
            throw io::fileError("write", paths.back(),
                                "It is an image that you are labelling. Choose another folder.");
        }
    }
    return paths;
}

} // namespace

Dataset datasetOf(Evaluator& evaluator) {
    const Document& document = evaluator.document();
    Dataset dataset{document.attached.get<Classes>()};
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        const Item& item = document.items[i];
        Labelling labelling = item.attached.get<Labelling>();
        if (!isLabelled(item) && labelling.id.empty() && labelling.fileName.empty()) {
            continue;
        }
        // The file's own name has the bytes that JSON had to escape.
        const std::string name = item.sources.front().name();
        if (labelling.fileName.empty() || labelling.fileName == withBytesEscaped(name)) {
            labelling.fileName = name;
        }
        // A picture that has been labelled need not be read, or even be there.
        const Geometry grid =
            labelling.size[2] == 1 ? Geometry{labelling.size} : evaluator.gridOf(i);
        labelling.checkFits(grid.size);
        labelling.size = grid.size;
        dataset.images.push_back({std::move(labelling), grid});
    }
    if (dataset.images.empty()) {
        throw Error("No image has objects or is marked as done, so there is nothing to export.");
    }
    if (const std::size_t others = document.items.size() - dataset.images.size(); others > 0) {
        dataset.notices.push_back(fmt::format(
            "Images left out, since they have no objects and are not marked as done: {}.", others));
    }
    return dataset;
}

std::vector<std::string> writeLabelImages(const fs::path& folder, Evaluator& evaluator,
                                          LabelFiles kind, const Device& cpu) {
    const Document& document = evaluator.document();
    std::vector<Item> items;
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        if (isLabelled(document.items[i])) {
            items.push_back(document.items[i]);
        }
    }
    Evaluator labelled =
        evaluator.over({.items = Items(items), .attached = document.attached}, 0, 1);
    const Dataset dataset = datasetOf(labelled);
    const auto paths = labelPaths(folder, dataset, document.items, kind);
    Index hiding = 0;
    for (std::size_t i = 0; i < paths.size(); ++i) {
        const double share = static_cast<double>(i) / static_cast<double>(paths.size());
        const Device own = cpu.share(share, share);
        const auto& [labelling, grid, ids] = dataset.images[i];
        if (kind == LabelFiles::Segmentations) {
            std::error_code cannotTell;
            const bool isThere = fs::exists(items[i].sources.front().path, cannotTell);
            io::writeImage(
                paths[i],
                layeredLabels(own, labelling, dataset.classes, isThere ? labelled.gridOf(i) : grid),
                own);
            continue;
        }
        io::writeImage(paths[i],
                       flatLabels(own, labelling, dataset.classes, grid, Stacking::SmallerOnTop,
                                  kind == LabelFiles::ByClass),
                       own);
        hiding += labelling.hasOverlaps() ? 1 : 0;
    }
    if (hiding == 0) {
        return {};
    }
    return {fmt::format("In {} of the label images, smaller objects hide parts of larger ones. To "
                        "keep them whole, export as COCO or .seg.nrrd.",
                        hiding)};
}

} // namespace voxcaliper
