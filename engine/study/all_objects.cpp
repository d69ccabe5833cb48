#include "engine/study/all_objects.h"

#include "engine/data/text.h"
#include "engine/io/csv.h"
#include "engine/io/formats.h"

#include <fmt/ranges.h>

#include <fstream>

namespace voxcaliper {

namespace all_objects {
namespace {

using Cells = std::vector<std::string>;

/// The next row of a file that `writeTable` wrote, with each cell still in its quotes; none at the
/// end.
Cells nextRow(std::istream& file) {
    Cells cells;
    bool isQuoted = false;
    for (std::string line; (cells.empty() || isQuoted) && std::getline(file, line);) {
        isQuoted ? cells.back().push_back('\n') : static_cast<void>(cells.emplace_back());
        for (const char letter : line) {
            isQuoted = isQuoted != (letter == '"');
            letter == ',' && !isQuoted ? static_cast<void>(cells.emplace_back())
                                       : cells.back().push_back(letter);
        }
    }
    return cells;
}

std::ifstream opened(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw io::fileError("read", path, "It has gone since it was written. Run the batch again.");
    }
    return file;
}

void copyRows(std::istream& from, const Cells& headings, const Cells& start, std::ostream& to) {
    Cells row = start;
    row.resize(start.size() + headings.size());
    std::vector<std::size_t> places;
    for (const std::string& key : nextRow(from)) {
        places.push_back(start.size() + (std::ranges::find(headings, key) - headings.begin()));
    }
    for (Cells cells = nextRow(from); !cells.empty(); cells = nextRow(from)) {
        for (std::size_t i = 0; i < std::min(cells.size(), places.size()); ++i) {
            row.at(places[i]) = std::move(cells[i]);
        }
        to << fmt::format("{}\n", fmt::join(row, ","));
    }
}

} // namespace
} // namespace all_objects

std::vector<std::string> fieldKeysBeside(const Manifest& manifest,
                                         const std::vector<std::string>& taken) {
    std::vector<std::string> keys = manifest.fieldNames;
    for (std::string& key : keys) {
        key.insert(0, key == "input" || std::ranges::count(taken, key) > 0 ? "input_" : "");
    }
    return keys;
}

void writeAllObjects(const std::filesystem::path& folder, const StudyResults& results) {
    using namespace all_objects;
    const Manifest& manifest = results.manifest;
    std::vector<const Manifest::Input*> inputs;
    Cells headings;
    for (const auto& [input, record] : results.records) {
        if (record.error.empty() && std::ranges::count(record.files, manifest.objectsFile) > 0) {
            std::ifstream file =
                opened(folder / inputs.emplace_back(&manifest.inputs[input])->folder /
                       manifest.objectsFile);
            addNotices(headings, nextRow(file));
        }
    }
    if (inputs.empty()) {
        return;
    }
    writeOverview(folder, objectsName, [&](std::ostream& all) {
        Cells first{"input"};
        std::ranges::transform(fieldKeysBeside(manifest, headings), std::back_inserter(first),
                               csvCellOf);
        all << fmt::format("{},{}\n", fmt::join(first, ","), fmt::join(headings, ","));
        for (const Manifest::Input* input : inputs) {
            first = {csvCellOf(input->name)};
            for (std::size_t i = 0; i < manifest.fieldNames.size(); ++i) {
                first.push_back(csvCellOf(input->fieldAt(i)));
            }
            std::ifstream file = opened(folder / input->folder / manifest.objectsFile);
            copyRows(file, headings, first, all);
        }
    });
}

} // namespace voxcaliper
