#include "engine/study/summary.h"

#include "engine/data/table.h"
#include "engine/data/text.h"

#include <fmt/ranges.h>

#include "engine/io/csv.h"
#include "engine/study/all_objects.h"
#include "engine/study/folder.h"
#include <set>

namespace voxcaliper {

std::vector<std::string> noticesOf(const StudyResults& results) {
    std::set<std::string> units;
    // The first input and the number of inputs, by text.
    std::map<std::string, std::pair<std::size_t, std::size_t>> places;
    for (const auto& [input, record] : results.records) {
        if (record.error.empty()) {
            units.insert(record.unit);
        }
        for (const std::string& notice : record.notices) {
            ++places.try_emplace(notice, input, 0).first->second.second;
        }
    }
    std::vector<std::string> notices = results.manifest.notices;
    if (units.size() > 1) {
        notices.push_back(fmt::format("The inputs are in different units ({}). Check the unit of "
                                      "each row before you compare them.",
                                      listed(units)));
    }
    for (const auto& [input, record] : results.records) {
        for (const std::string& notice : record.notices) {
            if (const auto [first, count] = places.at(notice); first == input) {
                notices.push_back(
                    fmt::format("{}{}: {}", results.manifest.inputs[input].name,
                                count > 1 ? fmt::format(" and {} more", count - 1) : "", notice));
            }
        }
    }
    return notices;
}

void writeSummary(const std::filesystem::path& folder, const StudyResults& results) {
    std::vector<std::string> keys{"status", "unit", "notices"};
    for (const InputRecord& record : results.records | std::views::values) {
        for (const NamedNumber& number : record.numbers) {
            addNotices(keys, {number.key});
        }
    }
    const std::vector<std::string> fields = fieldKeysBeside(results.manifest, keys);
    Table summary({"input", "status"});
    for (const auto& [input, record] : results.records) {
        summary.addRow();
        summary.set("input", results.manifest.inputs[input].name);
        summary.set("status", record.error.empty() ? "ok" : record.error);
        for (std::size_t i = 0; i < fields.size(); ++i) {
            summary.set(fields[i], results.manifest.inputs[input].fieldAt(i));
        }
        summary.set("notices", fmt::to_string(fmt::join(record.notices, " ")));
        if (record.error.empty()) {
            for (const NamedNumber& number : record.numbers) {
                summary.set(number);
            }
            summary.set("unit", record.unit);
        }
    }
    summary.moveToEnd("notices");
    writeAllObjects(folder, results);
    writeOverview(folder, summaryName, csvOf(summary));
    writeOverview(folder, reportName, htmlReportOf(results));
}

} // namespace voxcaliper
