#include "engine/annotations/dataset.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper {

namespace yolo {
namespace {

Annotation objectOf(const Entry& entry, const Size3& size) {
    kernels::Ring ring = entry.pixelsIn(size);
    Annotation object{.isBox = entry.isBox()};
    if (object.isBox) {
        const auto [width, height] = ring[1];
        if (width < 0 || height < 0) {
            throw Error("a box of negative size");
        }
        const kernels::Point low{ring[0][0] - width / 2, ring[0][1] - height / 2};
        ring = kernels::ringAround(low[0], low[1], low[0] + width, low[1] + height);
        object.measures = fmt::format(R"({{"area":{},"bbox":[{},{},{},{}]}})", width * height,
                                      low[0], low[1], width, height);
    }
    kernels::checkPolygon({ring}, size);
    object.shape = Shape(Polygon{ring});
    return object;
}

std::string lineOf(const kernels::Ring& ring, const Size3& size) {
    std::string line;
    for (const auto& [x, y] : ring) {
        line += fmt::format(" {:.9f} {:.9f}", x / static_cast<double>(size[0]),
                            y / static_cast<double>(size[1]));
    }
    return line;
}

std::string boxLine(const Annotation& object, const Runs& runs, const Size3& size) {
    const auto [x, y, width, height] = kernels::boxOf(runs, size[1]);
    auto [low, high] = kernels::extentOf(
        !object.shape.polygon().empty()
            ? object.shape.polygon()
            : Polygon{{{static_cast<double>(x), static_cast<double>(y)},
                       {static_cast<double>(x + width), static_cast<double>(y + height)}}});
    for (int axis = 0; axis < 2; ++axis) {
        low[axis] = std::max(low[axis], 0.0);
        high[axis] = std::min(high[axis], static_cast<double>(size[axis]));
    }
    return lineOf(
        {{(low[0] + high[0]) / 2, (low[1] + high[1]) / 2}, {high[0] - low[0], high[1] - low[1]}},
        size);
}

/// The object's own ring if it reads back as the same pixels, and otherwise one around those.
std::string polygonLine(const Annotation& object, const Runs& runs, const Size3& size) {
    const auto readsBack = [&](const std::string& line) {
        const Numbers numbers = numbersIn("0" + line);
        return std::ranges::all_of(numbers, [](double at) { return at >= 0 && at <= 1; }) &&
               sliceOf(objectOf(entryOf(numbers, {}), size).shape.voxels(size), 0) == runs;
    };
    if (const Polygon& own = object.shape.polygon(); own.size() == 1) {
        if (std::string line = lineOf(own.front(), size); readsBack(line)) {
            return line;
        }
    }
    std::string line = lineOf(kernels::exactRing(runs, size[1]), size);
    if (!readsBack(line)) {
        throw Error("Nothing was written, because reading a YOLO polygon back did not give the "
                    "same object. Export as COCO instead.");
    }
    return line;
}

std::string oneLine(std::string name) {
    std::ranges::replace_if(
        name, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    return name;
}

/// Their count where it is not among them.
std::size_t placeAmong(const std::vector<std::string>& names, const Category& category,
                       const Classes& classes) {
    const std::string own = oneLine(category.name);
    const auto exact = std::ranges::find(names, own);
    const auto isRespelt = [&](const std::string& name) {
        return classKeyOf(name) == classKeyOf(own) && spellingAmong(classes, name) == category.name;
    };
    return (exact != names.end() ? exact : std::ranges::find_if(names, isRespelt)) - names.begin();
}

void checkCanHold(const Labelling& labelling, const std::string& name) {
    if (labelling.size[2] > 1 || name == yolo::namesFile) {
        throw Error(labelling.size[2] > 1
                        ? "YOLO is for 2D images. Export a volume as COCO or .seg.nrrd."
                        : "An image is named \"classes\", so its label file would overwrite the "
                          "class list, classes.txt. Rename the image.");
    }
}

/// How many class numbers a label file takes up, from 0 to its highest.
std::size_t classesUsedIn(const std::filesystem::path& file) {
    constexpr long mostClasses = 100'000;
    long count = 0;
    for (const std::string& line : linesOf(textIn(file))) {
        const long number = line.empty() ? -1 : std::strtol(line.c_str(), nullptr, 10);
        count = number < mostClasses ? std::max(count, number + 1) : count;
    }
    return static_cast<std::size_t>(count);
}

struct Numbering {
    std::vector<std::string> names;
    /// By the categories' ids.
    std::map<std::string, std::size_t> numbers;
};

/// Where the folder has label files that stay, its own classes go first, named or not.
Numbering numberingFor(const std::filesystem::path& folder, const Classes& classes,
                       const std::set<std::string>& written) {
    std::optional<std::size_t> used;
    std::error_code isNoFolder; // The write will say so.
    for (const auto& entry : std::filesystem::directory_iterator(folder, isNoFolder)) {
        if (!written.contains(entry.path().filename().string()) && isLabelFile(entry.path())) {
            used = std::max(used.value_or(0), classesUsedIn(entry.path()));
        }
    }
    std::vector<std::string> names =
        used ? descriptionNear(folder).names : std::vector<std::string>();
    while (names.size() < used.value_or(0)) {
        names.push_back(fmt::format("class {}", names.size()));
    }
    Numbering numbering{names};
    for (const Category& category : classes.categories) {
        const std::size_t place = placeAmong(names, category, classes);
        numbering.numbers[category.id] = place < names.size() ? place : numbering.names.size();
        if (place == names.size()) {
            numbering.names.push_back(oneLine(category.name));
        }
    }
    return numbering;
}

} // namespace
} // namespace yolo

Dataset parseYolo(std::string_view text, const Size3& size, const yolo::Description& description) {
    const std::vector<std::string>& names = description.names;
    Dataset dataset{.images = {{{.size = size}, {.size = size}, {"1"}}}};
    std::vector<Category>& categories = dataset.classes.categories;
    // Unused numbers get classes too, so that the others keep theirs on export.
    const auto haveClasses = [&](std::size_t count) {
        for (std::size_t i = categories.size(); i < count; ++i) {
            const bool isNamed = i < names.size() && !names[i].empty();
            categories.push_back({std::to_string(i + 1),
                                  isNamed ? names[i] : fmt::format("class {}", i),
                                  labelColour(std::ssize(categories) + 1)});
        }
    };
    haveClasses(names.size());
    Rejections bad;
    std::vector<yolo::Numbers> lines;
    std::vector<std::string> places;
    for (int number = 1; const std::string& line : yolo::linesOf(text)) {
        const std::string place = fmt::format("line {}", number++);
        try {
            if (!line.empty()) {
                lines.push_back(yolo::numbersIn(line));
                places.push_back(place);
            }
        } catch (const Error& cause) {
            bad.add(cause.what(), place);
        }
    }
    const yolo::Layout layout = yolo::layoutOf(lines, yolo::Scores::Either, description);
    for (std::size_t i = 0; i < lines.size(); ++i) {
        try {
            const yolo::Entry entry = yolo::entryOf(lines[i], layout);
            Annotation object = yolo::objectOf(entry, size);
            haveClasses(entry.classNumber + 1);
            object.category = categories[entry.classNumber].id;
            dataset.images[0].labelling.objects.push_back(std::move(object));
        } catch (const Error& cause) {
            bad.add(cause.what(), places[i]);
        }
    }
    checkIsUsable(dataset, bad);
    dataset.notices = bad.notices("Objects");
    if (layout.keypointNumbers > 0) {
        dataset.notices.emplace_back(
            "The file has keypoints. They are ignored, and each object is read as its box.");
    }
    return dataset;
}

Dataset readYolo(const std::filesystem::path& path, const Size3& size) {
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    return io::namingTheFile("open", path, [&] {
        if (size[2] > 1) {
            throw Error("YOLO is for 2D images, and its image is a volume.");
        }
        return parseYolo(yolo::textIn(path), size, yolo::descriptionNear(folder));
    });
}

std::vector<std::string> writeYolo(const std::filesystem::path& folder, const Dataset& dataset,
                                   bool asBoxes) {
    std::map<std::string, const Labelling*> images;
    std::set<std::string> written;
    std::vector<std::string> spared;
    for (std::size_t i = 0; const std::string& stem : stemsOf(dataset)) {
        const Labelling& labelling = dataset.images[i++].labelling;
        const std::string name = stem + ".txt";
        yolo::checkCanHold(labelling, name);
        std::error_code isAbsent;
        if (labelling.objects.empty() && !labelling.isDone &&
            std::filesystem::file_size(folder / name, isAbsent) > 0 && !isAbsent) {
            spared.push_back(withBytesEscaped(name));
        } else {
            images[name] = &labelling;
            written.insert(name);
        }
    }
    const auto [names, numbers] = yolo::numberingFor(folder, dataset.classes, written);
    std::map<std::string, std::string> files;
    for (const std::string& name : names) {
        files[yolo::namesFile] += name + '\n';
    }
    Rejections unfit;
    for (const auto& [name, labelling] : images) {
        std::string& text = files[name];
        for (const Annotation& object : labelling->objects) {
            const Runs runs = sliceOf(object.shape.voxels(labelling->size), 0);
            if (object.isCrowd || runs.empty()) {
                unfit.add(object.isCrowd ? "being crowds, which YOLO cannot store"
                                         : "having no pixels",
                          "one in " + withBytesEscaped(stemOf(name)));
                continue;
            }
            text += fmt::format(
                "{}{}\n", numbers.at(object.category),
                (asBoxes ? yolo::boxLine : yolo::polygonLine)(object, runs, labelling->size));
        }
    }
    for (const auto& entry : files) {
        io::replaceFile(folder / entry.first, [&](std::ostream& file) { file << entry.second; });
    }
    std::vector<std::string> notices = unfit.notices("Objects");
    if (!spared.empty()) {
        notices.push_back(
            fmt::format("Some label files stay as they were, because their images have no objects "
                        "here and are not marked as done: {}, the first being \"{}\".",
                        spared.size(), spared.front()));
    }
    return notices;
}

} // namespace voxcaliper
