#include "engine/detections/exports.h"

#include "engine/annotations/yolo.h"
#include "engine/detections/box_columns.h"
#include "engine/io/formats.h"
#include "engine/io/json.h"
#include "engine/io/replace_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/io/csv.h"
#include "kernels/histogram/histogram.h"
#include <numeric>
#include <sstream>

namespace voxcaliper {

namespace kept {
namespace {

using Format = DetectionSet::Format;

/// In the order of their file.
std::vector<std::int32_t> placesOf(const Selection& selection) {
    const std::vector<Detection>& found = selection.set->found.all;
    std::vector<std::int32_t> places;
    std::ranges::copy_if(std::views::iota(0, static_cast<std::int32_t>(found.size())),
                         std::back_inserter(places),
                         std::bind_front(&Selection::isKept, &selection));
    std::ranges::sort(places, {}, [&](std::int32_t place) { return found[place].record; });
    return places;
}

std::string textOf(const Selection& selection, std::int32_t place) {
    const DetectionSet& set = *selection.set;
    const auto [start, length] = set.records[set.found.all[place].record];
    std::string text = set.text.substr(start, length);
    const double score = selection.scoreOf(place);
    if (score == set.found.all[place].score) {
        return text;
    }
    if (set.format == Format::Yolo) {
        std::istringstream line(text);
        std::vector<std::string> words(std::istream_iterator<std::string>(line), {});
        words.at(set.scoreWord + (set.scoreWord < 0 ? std::ssize(words) : 0)) =
            fmt::to_string(score);
        return fmt::to_string(fmt::join(words, " "));
    }
    Json record = parseJsonWithNonFinite(text);
    record["score"] = score;
    return record.dump();
}

/// An image whose detections are all dropped gets an empty file, in place of an earlier export's.
void writeYoloFolder(const std::filesystem::path& folder, const Selection& selection) {
    const DetectionSet& set = *selection.set;
    const auto write = [&](const std::filesystem::path& path, const std::string& text) {
        io::namingTheFile("write", folder,
                          [&] { std::filesystem::create_directories(path.parent_path()); });
        io::replaceFile(path, [&](std::ostream& file) { file << text; });
    };
    io::namingTheFile("write", folder, [&] { std::filesystem::create_directories(folder); });
    const std::vector<std::int32_t> places = placesOf(selection);
    auto next = places.begin();
    for (const auto& [path, end] : set.labelFiles) {
        std::string text;
        for (; next != places.end() && set.found.all[*next].record < end; ++next) {
            text += textOf(selection, *next) + '\n';
        }
        write(folder / path, text);
    }
    // The numbers must mean the same classes in their new place.
    if (!set.labelNames.empty() && yolo::descriptionNear(folder).names != set.labelNames) {
        write(folder / yolo::namesFile, fmt::format("{}\n", fmt::join(set.labelNames, "\n")));
    }
}

Table rowsOf(const Selection& selection) {
    const Sheet& sheet = selection.set->sheet;
    std::vector<std::string> headings;
    for (std::string heading : sheet.headings()) {
        while (std::ranges::count(headings, heading) > 0) {
            heading += '_';
        }
        headings.push_back(heading);
    }
    const std::vector<std::size_t> columns = detections::numberColumnsOf(sheet);
    const std::vector<double> numbers = sheet.numbersIn(columns);
    Table table(headings);
    for (const std::int32_t place : placesOf(selection)) {
        const std::int32_t row = selection.set->found.all[place].record;
        table.addRow();
        for (std::size_t i = 0; i < headings.size(); ++i) {
            table.set(headings[i], sheet.rows()[row].cells[i]);
        }
        for (std::size_t i = 0; i < columns.size(); ++i) {
            table.set(headings[columns[i]], numbers[row * columns.size() + i]);
        }
        table.set(headings[columns.back()], selection.scoreOf(place));
    }
    return table;
}

void setCounts(Table& table, const MatchCounts& counts) {
    table.set("hits", static_cast<double>(counts.hits));
    table.set("false_alarms", static_cast<double>(counts.falseAlarms));
    table.set("misses", static_cast<double>(counts.misses));
}

void setThresholds(Table& table, const DetectionFilter& filter, const DetectionLimits& limits) {
    table.set("score", limits.minScore > kernels::finiteValues.low ? limits.minScore : NAN);
    table.set("method", filter.softSigma > 0 ? "soft" : "greedy");
    table.set(filter.softSigma > 0 ? "sigma" : "iou",
              filter.softSigma > 0 ? filter.softSigma : limits.maxOverlap);
    table.set("max",
              limits.most == DetectionLimits().most ? NAN : static_cast<double>(limits.most));
    table.set("overlap", filter.usesMasks ? "mask" : "box");
    table.set("class_agnostic", filter.isClassAgnostic ? 1.0 : 0.0);
}

void setQuality(Table& table, const Quality& quality, const MatchRule& rule) {
    table.set("match_iou", rule.overlap);
    table.set("type", rule.usesMasks ? "segm" : "bbox");
    setCounts(table, quality.counts);
    for (const NamedNumber& number : numbersOf(quality)) {
        table.set(number);
    }
    table.set("max_detections", static_cast<double>(rule.mostDetections));
}

} // namespace
} // namespace kept

Numbers numbersOf(const MatchCounts& counts) {
    return {{.key = "precision",
             .label = "Precision",
             .value = counts.precision(),
             .rank = NamedNumber::Answer,
             .isFraction = true},
            {.key = "recall",
             .label = "Recall",
             .value = counts.recall(),
             .rank = NamedNumber::Answer,
             .isFraction = true},
            {"f1", "F1", counts.f1(), ""}};
}

Numbers numbersOf(const Quality& quality) {
    Numbers numbers = numbersOf(quality.counts);
    for (const auto& [key, label, value] : cocoNumbers) {
        const bool isUsual =
            std::ranges::count(std::array<std::string_view, 4>{"AP", "AP50", "AP75", "AR"}, key) >
            0;
        numbers.push_back(
            {key, label, quality.*value, "", isUsual ? NamedNumber::Usual : NamedNumber::Detail});
    }
    return numbers;
}

std::string keptEnding(const DetectionSet& set) {
    return set.format == kept::Format::Coco  ? ".json"
           : set.format == kept::Format::Csv ? ".csv"
                                             : "";
}

void checkKeptWritable(const std::filesystem::path& path, const DetectionSet& set) {
    if (set.format == kept::Format::Csv) {
        checkTableWritable(path);
    } else if (set.format == kept::Format::Coco) {
        if (!io::hasEnding(path, ".json")) {
            throw io::fileError("write", path,
                                "The name of a COCO results file must end in .json.");
        }
        io::checkReplaceable(path);
    } else if (io::hasEnding(path, ".json") || io::hasEnding(path, ".txt")) {
        throw io::fileError(
            "write", path,
            "YOLO predictions are written into a folder. Give the name of a folder.");
    }
}

void writeKept(const std::filesystem::path& path, const Selection& selection) {
    checkKeptWritable(path, *selection.set);
    if (selection.set->format == kept::Format::Csv) {
        writeTable(path, kept::rowsOf(selection));
    } else if (selection.set->format == kept::Format::Yolo) {
        kept::writeYoloFolder(path, selection);
    } else {
        io::replaceFile(path, [&](std::ostream& file) {
            file << '[';
            for (const char* before = "\n"; const std::int32_t place : kept::placesOf(selection)) {
                file << std::exchange(before, ",\n") << kept::textOf(selection, place);
            }
            file << "\n]\n";
        });
    }
}

bool replacesAnInput(const std::filesystem::path& path, const DetectionFiles& files) {
    return std::ranges::any_of(std::array{files.results, files.truth}, [&](const auto& input) {
        const bool isOneOfYolo = io::hasEnding(input, ".txt");
        return io::isAmong(isOneOfYolo ? path / input.filename() : path, {input});
    });
}

Table classTable(const Review& review) {
    const DetectionFilter& filter = review.selection->filter;
    const Evaluation* evaluation = review.evaluation.get();
    const std::vector<Index>& counts = review.selection->keptByClass;
    Table table;
    for (Index i = -1; i < std::ssize(counts); ++i) {
        table.addRow();
        table.set("class", i < 0 ? "all" : review.set().classes[i].name);
        table.set("id", i < 0 ? "" : DetectedImage{review.set().classes[i].id}.name());
        kept::setThresholds(table, filter, i < 0 ? filter.all : filter.of(i));
        table.set("kept", static_cast<double>(i < 0 ? review.selection->keptCount() : counts[i]));
        if (evaluation != nullptr) {
            kept::setQuality(table, i < 0 ? evaluation->overall : evaluation->byClass[i],
                             evaluation->rule);
        }
    }
    return table;
}

Table imageTable(const Review& review) {
    const std::vector<Index>& counts = review.selection->keptByImage;
    const Evaluation* evaluation = review.evaluation.get();
    std::vector<std::size_t> order(counts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) {
        return evaluation != nullptr ? evaluation->byImage[i].errors() : 0;
    });
    Table table({"image", "id", "kept"});
    for (const std::size_t i : order) {
        table.addRow();
        table.set("image", review.set().images[i].name());
        table.set("id", DetectedImage{review.set().images[i].id}.name());
        table.set("kept", static_cast<double>(counts[i]));
        if (evaluation != nullptr) {
            kept::setCounts(table, evaluation->byImage[i]);
        }
    }
    return table;
}

Table curveTable(const Review& review) {
    if (!review.evaluation) {
        throw Error("A precision-recall curve needs ground truth. Open the detections together "
                    "with their ground truth.");
    }
    Table table;
    for (Index i = -1; i < std::ssize(review.set().classes); ++i) {
        const Quality& quality = i < 0 ? review.evaluation->overall : review.evaluation->byClass[i];
        for (int point = 0; point < recallPoints && !std::isnan(quality.ap); ++point) {
            table.addRow();
            table.set("class", i < 0 ? "all" : review.set().classes[i].name);
            table.set("recall", point / (recallPoints - 1.0));
            table.set("precision", quality.curve[point]);
        }
    }
    return table;
}

} // namespace voxcaliper
