#include "engine/annotations/yolo.h"
#include "engine/detections/builder.h"
#include "engine/detections/images.h"
#include "engine/io/formats.h"
#include "engine/io/image_file.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper::detections {

namespace {

namespace fs = std::filesystem;

/// The overlap of two boxes is the same at any size, so their images need not be read.
constexpr Size3 nominalSize{1024, 1024, 1};

std::set<fs::path> labelFilesAt(const fs::path& path) {
    if (!fs::is_directory(path)) {
        return {path};
    }
    std::set<fs::path> files;
    for (const auto& entry : fs::directory_iterator(path)) {
        const std::string name = entry.path().filename().string();
        if (io::hasEnding(name, ".txt") && name != yolo::namesFile && !name.starts_with('.')) {
            files.insert(entry.path());
        }
    }
    if (files.empty() && !fs::is_empty(path)) {
        throw Error("It has no .txt file, as a folder of YOLO labels does.");
    }
    return files;
}

class YoloReader {
public:
    YoloReader(Builder& builder, Side side, const DetectionFiles& files,
               std::vector<std::string> names)
        : builder_(builder), side_(side), finder_(files), names_(std::move(names)) {}

    void read(const fs::path& file) {
        const std::vector<std::string> lines =
            io::namingTheFile("read", file, [&] { return yolo::linesIn(file); });
        std::vector<std::string>& records = builder_.set().records;
        for (int number = 1; const std::string& line : lines) {
            if (!line.empty()) {
                builder_.add(
                    side_, [&] { return objectOf(line, file.stem().string()); },
                    [&] { return fmt::format("line {} of {}", number, file.filename().string()); });
                if (side_ == Side::Results) {
                    records.push_back(line);
                }
                ++record_;
            }
            ++number;
        }
    }

private:
    /// Against a COCO truth a number stands for the class of its name, or else for the class of
    /// that rank among the ids.
    std::int32_t classOf(std::size_t number) {
        const std::string name = number < names_.size() ? names_[number] : "";
        if (!builder_.isListed()) {
            return builder_.category(std::to_string(number), name);
        }
        return name.empty() && number < builder_.set().classes.size()
                   ? static_cast<std::int32_t>(number)
                   : builder_.category(
                         idOfName(name.empty() ? fmt::format("number {}", number) : name));
    }

    Size3 sizeFor(DetectedImage& image, bool isPolygon) {
        if (image.size[0] > 0) {
            return image.size;
        }
        // A COCO truth is in pixels.
        const fs::path path = isPolygon || builder_.isListed() ? finder_.find(image) : fs::path();
        try {
            image.size = path.empty() ? image.size : io::readImage(path).image.geometry.size;
        } catch (const Error&) {
            builder_.count("Images that cannot be read for their size",
                           [&] { return path.filename().string(); });
        }
        if (image.size[0] == 0 && builder_.isListed()) {
            throw Error("an image of unknown size");
        }
        return image.size = image.size[0] > 0 ? image.size : nominalSize;
    }

    Detection objectOf(const std::string& line, const std::string& stem) {
        std::vector<double> numbers = yolo::numbersIn(line);
        Detection object{.record = record_};
        if (side_ == Side::Results) {
            if (numbers.size() % 2 != 0) {
                throw Error("no score after its coordinates");
            }
            object.score = numbers.back();
            numbers.pop_back();
        }
        const std::size_t number = yolo::classNumberOf(numbers);
        object.image = builder_.image(idOfName(stem));
        object.category = classOf(number);
        const Size3 size = sizeFor(builder_.set().images[object.image], numbers.size() > 5);
        const kernels::Ring points = yolo::pointsOf(numbers, size);
        if (points.size() == 2) {
            const auto [width, height] = points[1];
            object.box = {{points[0][0] - width / 2, points[0][1] - height / 2, 0},
                          {width, height, 1}};
            return object;
        }
        kernels::checkPolygon({points}, size);
        const auto [low, high] = kernels::extentOf({points});
        object.box = {{low[0], low[1], 0}, {high[0] - low[0], high[1] - low[1], 1}};
        object.mask = std::make_shared<const Runs>(kernels::rasterize({points}, size));
        return object;
    }

    Builder& builder_;
    Side side_;
    ImageFinder finder_;
    std::vector<std::string> names_;
    std::int32_t record_ = 0;
};

} // namespace

void addYoloFiles(Builder& builder, Side side, const DetectionFiles& files, const Device& cpu) {
    const fs::path path = fs::absolute(side == Side::Truth ? files.truth : files.results);
    const std::set<fs::path> all = labelFilesAt(path);
    const std::vector<std::string> names =
        yolo::namesNear((fs::is_directory(path) ? path / "." : path).parent_path());
    if (DetectionSet& set = builder.set();
        names.empty() && builder.isListed() && !set.classes.empty()) {
        set.notices.push_back(fmt::format(
            "With no classes.txt, YOLO's classes go in the order of the truth's ids: 0 is \"{}\".",
            set.classes.front().name));
    }
    YoloReader reader(builder, side, files, names);
    for (double done = 0; const fs::path& file : all) {
        cpu.checkpoint(done++ / static_cast<double>(all.size()));
        reader.read(file);
    }
}

} // namespace voxcaliper::detections
