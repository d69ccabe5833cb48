#pragma once

#include "engine/annotations/dataset.h"
#include "engine/graph/evaluator.h"

/// From files of annotations to a document's items. All of it may read images.
namespace voxcaliper {

struct Imported {
    Classes classes;
    Items items;
    /// The first item whose image is there.
    std::size_t first = 0;
    std::vector<std::string> notices;
    /// The objects that an import has added.
    Index added = 0;
};

/// Where data sets keep their images: instances_val2017.json has them in val2017.
std::vector<std::filesystem::path> usualImageFolders(const std::filesystem::path& file);

/// An item for each picture in the folder, in the order of their names. None where it has none.
Items picturesIn(const std::filesystem::path& folder);

/// An item for each image of a COCO file, or of labelme files. Images are looked for in `folder`,
/// or else in the usual places around the file. Nothing where none is found.
std::optional<Imported> openAnnotations(const std::vector<std::filesystem::path>& files,
                                        const std::filesystem::path& folder, const Device& cpu);

/// The evaluator's items with the objects of COCO, labelme, YOLO or label image files added. Those
/// go by their images' names, or to the current item where there is only one of them. Throws Error
/// where none has its image.
Imported importAnnotations(Evaluator& evaluator, const std::vector<std::filesystem::path>& files,
                           const Device& cpu);

} // namespace voxcaliper
