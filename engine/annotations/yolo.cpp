#include "engine/annotations/yolo.h"

#include "engine/annotations/dataset.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/json.h"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

namespace voxcaliper {

namespace yolo {
namespace {

std::vector<std::string> linesOf(std::string_view text) {
    text.remove_prefix(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
    std::vector<std::string> lines;
    while (!text.empty()) {
        std::string line(text.substr(0, text.find_first_of("\r\n")));
        text.remove_prefix(line.size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
        line.erase(line.find_last_not_of(" \t") + 1);
        lines.push_back(line.erase(0, line.find_first_not_of(" \t")));
    }
    return lines;
}

std::string textIn(const std::filesystem::path& path) {
    std::string text = readText(path);
    if (text.find('\0') != std::string::npos) {
        throw Error("It is not text in UTF-8.");
    }
    return text;
}

Annotation objectOf(const std::vector<double>& numbers, const Size3& size) {
    kernels::Ring ring = pointsOf(numbers, size);
    Annotation object{.isBox = ring.size() == 2};
    if (object.isBox) {
        const auto [width, height] = ring[1];
        if (width < 0 || height < 0) {
            throw Error("a box of negative size");
        }
        const kernels::Point low{ring[0][0] - width / 2, ring[0][1] - height / 2};
        ring = ringAround(low[0], low[1], low[0] + width, low[1] + height);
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
        const std::vector<double> numbers = numbersIn("0" + line);
        return std::ranges::all_of(numbers, [](double at) { return at >= 0 && at <= 1; }) &&
               sliceOf(objectOf(numbers, size).shape.voxels(size), 0) == runs;
    };
    if (const Polygon& own = object.shape.polygon(); own.size() == 1) {
        if (std::string line = lineOf(own.front(), size); readsBack(line)) {
            return line;
        }
    }
    std::string line = lineOf(kernels::exactRing(runs, size[1]), size);
    if (!readsBack(line)) {
        throw Error("A YOLO polygon does not read back as its object is, so nothing is written.");
    }
    return line;
}

} // namespace

std::vector<std::string> linesIn(const std::filesystem::path& path) {
    return linesOf(textIn(path));
}

std::vector<std::string> namesNear(const std::filesystem::path& folder) {
    std::vector<std::string> names;
    for (const auto& file : {folder / namesFile, folder.parent_path() / namesFile}) {
        if (std::error_code unknown; names.empty() && std::filesystem::exists(file, unknown)) {
            names = io::namingTheFile("open", file, [&] { return linesIn(file); });
        }
    }
    while (!names.empty() && names.back().empty()) {
        names.pop_back();
    }
    if (!std::ranges::all_of(names, isUtf8)) {
        throw Error("Its classes.txt is not in UTF-8.");
    }
    return names;
}

std::vector<double> numbersIn(const std::string& line) {
    std::vector<double> numbers;
    std::istringstream words(line);
    for (std::string word; words >> word;) {
        const auto [end, status] =
            std::from_chars(word.data(), word.data() + word.size(), numbers.emplace_back());
        if (status != std::errc() || *end != '\0' || !std::isfinite(numbers.back())) {
            throw Error("something other than numbers with decimal points, between spaces");
        }
    }
    return numbers;
}

std::size_t classNumberOf(const std::vector<double>& numbers) {
    constexpr double mostClasses = 10'000;
    if (numbers.empty() || numbers[0] < 0 || numbers[0] >= mostClasses ||
        numbers[0] != std::floor(numbers[0])) {
        throw Error("a class that is no whole number from 0 to 9,999");
    }
    return static_cast<std::size_t>(numbers[0]);
}

kernels::Ring pointsOf(const std::vector<double>& numbers, const Size3& size) {
    // Some tools let shapes stick out a little.
    if (std::any_of(numbers.begin() + 1, numbers.end(),
                    [](double at) { return at < -1 || at > 2; })) {
        throw Error("coordinates that are not shares of the image, from 0 to 1");
    }
    if (numbers.size() % 2 == 0) {
        throw Error("an odd number of coordinates, or a score after them");
    }
    kernels::Ring ring;
    for (std::size_t i = 1; i < numbers.size(); i += 2) {
        ring.push_back({numbers[i] * static_cast<double>(size[0]),
                        numbers[i + 1] * static_cast<double>(size[1])});
    }
    return ring;
}

} // namespace yolo

Dataset parseYolo(std::string_view text, const Size3& size, const std::vector<std::string>& names) {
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
    for (int number = 0; const std::string& line : yolo::linesOf(text)) {
        ++number;
        try {
            const std::vector<double> numbers = yolo::numbersIn(line);
            if (numbers.empty()) {
                continue;
            }
            const std::size_t own = yolo::classNumberOf(numbers);
            Annotation object = yolo::objectOf(numbers, size);
            haveClasses(own + 1);
            object.category = categories[own].id;
            dataset.images[0].labelling.objects.push_back(std::move(object));
        } catch (const Error& cause) {
            bad.add(cause.what(), fmt::format("line {}", number));
        }
    }
    dataset.notices = bad.notices("Objects");
    return dataset;
}

Dataset readYolo(const std::filesystem::path& path, const Size3& size) {
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    return io::namingTheFile("open", path, [&] {
        if (size[2] > 1) {
            throw Error("YOLO is for 2D images, and its image is a volume.");
        }
        return parseYolo(yolo::textIn(path), size, yolo::namesNear(folder));
    });
}

std::vector<std::string> writeYolo(const std::filesystem::path& folder, const Dataset& dataset,
                                   bool asBoxes) {
    const std::vector<Category>& categories = dataset.classes.categories;
    std::map<std::string, std::string> files;
    for (const Category& category : categories) {
        std::string name = category.name;
        std::ranges::replace_if(
            name, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
        files[yolo::namesFile] += name + '\n';
    }
    Rejections unfit;
    for (std::size_t i = 0; const std::string& stem : stemsOf(dataset)) {
        const Labelling& labelling = dataset.images[i++].labelling;
        if (labelling.size[2] > 1 || stem + ".txt" == yolo::namesFile) {
            throw Error(labelling.size[2] > 1
                            ? "YOLO is for 2D images; export a volume as COCO or .seg.nrrd."
                            : "An image is named \"classes\", as the list of those is; rename it.");
        }
        std::string& text = files[stem + ".txt"];
        for (const Annotation& object : labelling.objects) {
            const Runs runs = sliceOf(object.shape.voxels(labelling.size), 0);
            if (object.isCrowd || runs.empty()) {
                unfit.add(object.isCrowd ? "being crowds, which YOLO lacks" : "having no pixel",
                          "one in " + stem);
                continue;
            }
            text += fmt::format(
                "{}{}\n",
                std::ranges::find(categories, object.category, &Category::id) - categories.begin(),
                (asBoxes ? yolo::boxLine : yolo::polygonLine)(object, runs, labelling.size));
        }
    }
    for (const auto& entry : files) {
        io::replaceFile(folder / entry.first, [&](std::ostream& file) { file << entry.second; });
    }
    return unfit.notices("Objects");
}

} // namespace voxcaliper
