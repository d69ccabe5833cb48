#include "engine/detections/builder.h"
#include "engine/io/formats.h"
#include "engine/json.h"
#include "engine/samples.h"
#include "engine/source.h"

#include <fstream>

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

void addFile(Builder& builder, Side side, const DetectionFiles& files, const Device& cpu) {
    const std::filesystem::path& path = side == Side::Truth ? files.truth : files.results;
    const Format format = builder.set().format = formatOf(path);
    if (format == Format::Yolo) {
        addYoloFiles(builder, side, files, cpu);
        return;
    }
    const std::string text = readText(path);
    if (isBlank(text)) {
        if (side == Side::Truth) {
            throw Error("It is empty.");
        }
        builder.set().isBlank = true;
    } else if (format == Format::Csv) {
        addCsvBoxes(builder, side, text);
    } else if (side == Side::Truth) {
        addCocoTruth(builder, text);
    } else {
        addCocoResults(builder, text, cpu);
    }
}

} // namespace
} // namespace detections

DetectionFiles DetectionFiles::of(const std::filesystem::path& results,
                                  const std::filesystem::path& truth,
                                  const std::filesystem::path& images) {
    return {.results = results,
            .truth = truth,
            .images = images,
            .opening = Source::ofFile({}).opening};
}

DetectionSet readDetections(const DetectionFiles& files, const Device& cpu) {
    using namespace detections;
    if (!files.sample.empty()) {
        const auto [results, truth] = sampleNamed(files.sample).detections();
        return parseDetections(results, truth);
    }
    Builder builder;
    if (!files.truth.empty()) {
        io::namingTheFile("open", files.truth, [&] {
            if (formatOf(files.truth) != Format::Coco &&
                formatOf(files.truth) != formatOf(files.results)) {
                throw Error("The truth is either COCO or in the format of the detections.");
            }
            addFile(builder, Side::Truth, files, cpu.share(0, 0.2));
        });
        builder.endTruth();
    }
    io::namingTheFile("open", files.results,
                      [&] { addFile(builder, Side::Results, files, cpu.share(0.2, 1)); });
    return std::move(builder).finish();
}

DetectionSet parseDetections(std::string_view results, std::string_view truth) {
    detections::Builder builder;
    if (!truth.empty()) {
        addCocoTruth(builder, truth);
    }
    addCocoResults(builder, results, {});
    return std::move(builder).finish();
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
