#include "engine/detections/builder.h"
#include "engine/detections/images.h"
#include "engine/graph/source.h"
#include "engine/io/formats.h"
#include "engine/io/json.h"
#include "engine/sources/samples.h"

#include <fstream>
#include <future>

namespace voxcaliper {

namespace detections {
namespace {

using Format = DetectionSet::Format;

Format formatOf(const std::filesystem::path& path) {
    if (Sheet::hasItsEnding(path)) {
        return Format::Csv;
    }
    return io::hasEnding(path, ".txt") || std::filesystem::is_directory(path) ? Format::Yolo
                                                                              : Format::Coco;
}

bool isBlank(std::string_view text) {
    return text.find_first_not_of(" \t\r\n\xef\xbb\xbf") == std::string_view::npos;
}

struct CocoText {
    std::string text;
    std::optional<std::vector<PlainBox>> plain;
};

/// Reads the truth and then the results, each in the light of the other.
class FileReader {
public:
    explicit FileReader(const DetectionFiles& files) : files_(files) {}

    DetectionSet read(const Device& cpu) && {
        if (!files_.truth.empty()) {
            about(Side::Truth, [&] {
                if (formatOf(files_.truth) != Format::Coco &&
                    formatOf(files_.truth) != formatOf(files_.results)) {
                    throw Error("The ground truth must be either COCO or in the same format as the "
                                "detections.");
                }
                load(Side::Truth);
            });
        }
        if (formatOf(files_.results) == Format::Coco) {
            results_ = std::async(std::launch::async, [path = files_.results] {
                CocoText read{readText(path)};
                read.plain = plainBoxesIn(read.text);
                return read;
            });
        } else {
            about(Side::Results, [&] { load(Side::Results); });
        }
        if (!files_.truth.empty()) {
            about(Side::Truth, [&] {
                add(Side::Truth, cpu.share(0, 0.2));
                builder_.endTruth();
            });
        }
        DetectionSet set;
        about(Side::Results, [&] {
            add(Side::Results, cpu.share(0.2, 1));
            ImageFinder finder(files_);
            set = std::move(builder_).finish(std::bind_front(&ImageFinder::sizeOf, &finder));
        });
        set.sheet = std::move(sheets_[Side::Results]);
        return set;
    }

private:
    const std::filesystem::path& pathOf(Side side) const {
        return side == Side::Truth ? files_.truth : files_.results;
    }

    void about(Side side, const auto& work) { io::namingTheFile("open", pathOf(side), work); }

    void load(Side side) {
        const Format format = formatOf(pathOf(side));
        if (format == Format::Yolo) {
            return;
        }
        std::string text = readText(pathOf(side));
        if (isBlank(text)) {
            if (side == Side::Truth) {
                throw Error("It is empty.");
            }
            builder_.set().isBlank = true;
        } else if (format == Format::Csv) {
            sheets_[side] = sheetOfBoxes(text);
        } else {
            truthText_ = std::move(text);
        }
    }

    void add(Side side, const Device& cpu) {
        const Side other = side == Side::Truth ? Side::Results : Side::Truth;
        builder_.set().format = formatOf(pathOf(side));
        if (builder_.set().format == Format::Yolo) {
            description_ = addYoloFiles(builder_, side, files_, description_, cpu);
        } else if (sheets_.contains(side)) {
            addCsvBoxes(builder_, side, sheets_.at(side),
                        sheets_.contains(other) ? &sheets_.at(other) : nullptr);
        } else if (side == Side::Truth) {
            addCocoTruth(builder_, std::exchange(truthText_, {}));
        } else if (results_.valid()) {
            auto [text, plain] = results_.get();
            builder_.set().isBlank = isBlank(text);
            if (!builder_.set().isBlank) {
                addCocoResults(builder_, std::move(text), plain, cpu);
            }
        }
    }

    const DetectionFiles& files_;
    Builder builder_;
    std::string truthText_;
    std::map<Side, Sheet> sheets_;
    yolo::Description description_;
    /// Read beside the truth.
    std::future<CocoText> results_;
};

} // namespace
} // namespace detections

DetectionFiles DetectionFiles::of(const std::filesystem::path& results,
                                  const std::filesystem::path& truth,
                                  const std::filesystem::path& images) {
    return {.results = results, .truth = truth, .images = images, .opening = newOpening()};
}

DetectionSet readDetections(const DetectionFiles& files, const Device& cpu) {
    using namespace detections;
    if (!files.sample.empty()) {
        const auto [results, truth] = sampleNamed(files.sample).detections();
        return parseDetections(results, truth);
    }
    return FileReader(files).read(cpu);
}

DetectionSet parseDetections(std::string_view results, std::string_view truth) {
    detections::Builder builder;
    if (!truth.empty()) {
        addCocoTruth(builder, truth);
        builder.endTruth();
    }
    std::string text(results);
    const auto plain = detections::plainBoxesIn(text);
    addCocoResults(builder, std::move(text), plain, {});
    return std::move(builder).finish([](const DetectedImage&) { return Size3(); });
}

bool holdsDetections(const std::filesystem::path& path) {
    if (!io::hasEnding(path, ".json")) {
        return Sheet::hasItsEnding(path);
    }
    std::ifstream file(path);
    char letter = ' ';
    while (detections::isBlank({&letter, 1}) && file.get(letter)) {
    }
    return letter == '[' || file.eof();
}

} // namespace voxcaliper
