#include "engine/data/text.h"
#include "engine/study/report_plots.h"
#include "engine/study/summary.h"

#include <fmt/ranges.h>

namespace voxcaliper {

namespace {

using report::escaped;
using report::shortNumber;

constexpr std::string_view reportStyle = R"(
:root { color-scheme: light dark; --muted: #7a8494; --line: #7a849455; }
body { font: 15px/1.45 system-ui, sans-serif; margin: 2em auto; padding: 0 1em; max-width: 76em; }
h1 { font-weight: 300; margin-bottom: 0; }
h2 { font-size: 1.1em; margin-top: 2em; }
table { border-collapse: collapse; font-size: 13px; }
th, td { padding: 4px 10px; border-bottom: 1px solid var(--line); text-align: left; }
th, .muted { color: var(--muted); font-weight: 400; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.failed { color: #d9483b; }
.wide { overflow-x: auto; }
.plots { display: flex; flex-wrap: wrap; gap: 1.5em 2em; }
figure { margin: 0; width: 260px; font-size: 13px; }
rect { fill: #3f7fe0; }
text { fill: var(--muted); font-size: 11px; }
line { stroke: var(--muted); }
circle { fill: #3f7fe0aa; }
path { stroke: currentColor; }
img { width: 100%; }
.wide td { white-space: nowrap; }
code { font-size: 11px; }
)";

std::string addressOf(const std::filesystem::path& relative) {
    std::string address = "./";
    for (const unsigned char byte : relative.generic_string()) {
        const bool isPlain = byte < 128 && (std::isalnum(byte) != 0 || byte == '/' || byte == '.');
        address += isPlain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
    }
    return address;
}

/// One number over the inputs that have it in one unit.
struct Quantity {
    NamedNumber first;
    std::map<std::size_t, double> byInput;

    std::string heading() const {
        return escaped(first.label + (first.unit.empty() ? "" : ", " + first.unit));
    }
};

std::vector<Quantity> quantitiesOf(const InputRecords& records) {
    std::vector<Quantity> quantities;
    for (const auto& [input, record] : records) {
        for (const NamedNumber& number : record.error.empty() ? record.numbers : Numbers()) {
            const auto same = std::ranges::find_if(quantities, [&](const Quantity& known) {
                return known.first.key == number.key && known.first.unit == number.unit;
            });
            (same != quantities.end() ? *same : quantities.emplace_back(number)).byInput[input] =
                number.value;
        }
    }
    return quantities;
}

/// The field called condition, or else the first.
std::size_t conditionIn(const Manifest& manifest) {
    const auto named = std::ranges::find(manifest.fieldNames, "condition");
    return named == manifest.fieldNames.end() ? 0 : named - manifest.fieldNames.begin();
}

std::string plotOf(const Quantity& quantity, const Manifest& manifest) {
    std::vector<double> values;
    std::vector<report::Group> groups;
    for (const auto& [input, value] : quantity.byInput) {
        if (std::isfinite(value)) {
            const std::string name = manifest.inputs[input].fieldAt(conditionIn(manifest));
            const auto known = std::ranges::find(groups, name, &report::Group::name);
            (known != groups.end() ? *known : groups.emplace_back(name))
                .values.push_back(values.emplace_back(value));
        }
    }
    if (values.empty() || std::ranges::min(values) == std::ranges::max(values)) {
        return {};
    }
    std::string caption;
    for (const auto& [name, own] : groups) {
        caption += (caption.empty() ? "" : "<br>") + (name.empty() ? "" : escaped(name) + ": ") +
                   report::summaryOf(own);
    }
    return fmt::format("<figure><b>{}</b>{}<figcaption class=\"muted\">{}</figcaption></figure>\n",
                       quantity.heading(),
                       manifest.fieldNames.empty() ? report::histogramOf(values)
                                                   : report::dotPlotOf(groups),
                       caption);
}

std::string overlaysOf(const StudyResults& results) {
    std::multimap<std::string, std::string> byCondition;
    for (const auto& [input, record] : results.records) {
        if (const Manifest::Input& own = results.manifest.inputs[input]; record.error.empty()) {
            byCondition.emplace(
                own.fieldAt(conditionIn(results.manifest)),
                fmt::format("<figure><img loading=\"lazy\" alt=\"\" "
                            "src=\"{}\"><figcaption>{}</figcaption></figure>\n",
                            addressOf(std::filesystem::path(own.folder) / overlayName),
                            escaped(own.name)));
        }
    }
    return fmt::to_string(fmt::join(byCondition | std::views::values, ""));
}

std::string rowOf(const StudyResults& results, std::size_t input,
                  const std::vector<Quantity>& quantities) {
    const Manifest::Input& own = results.manifest.inputs[input];
    const InputRecord& record = results.records.at(input);
    std::string row;
    if (record.error.empty()) {
        row = fmt::format("<td><a href=\"{}\">{}</a></td>",
                          addressOf(std::filesystem::path(own.folder) / overlayName),
                          escaped(own.name));
        for (const Quantity& quantity : quantities) {
            const auto value = quantity.byInput.find(input);
            row += fmt::format("<td class=\"number\">{}</td>",
                               value == quantity.byInput.end() ? "" : shortNumber(value->second));
        }
    } else {
        row =
            fmt::format("<td>{}</td><td class=\"failed\" colspan=\"{}\">{}</td>", escaped(own.name),
                        std::max<std::size_t>(1, quantities.size()), escaped(record.error));
    }
    row += "<td class=\"muted\">" + escaped(listed(record.ownSettings)) + "</td><td>";
    for (const InputRecord::Digest& source : record.sources) {
        row += fmt::format("<code title=\"{}\">{}</code> ", escaped(source.name),
                           escaped(source.sha256));
    }
    return "<tr>" + row + "</td></tr>\n";
}

} // namespace

std::string htmlReportOf(const StudyResults& results) {
    const Manifest& manifest = results.manifest;
    const auto failed = std::ranges::count_if(
        results.records, [](const auto& entry) { return !entry.second.error.empty(); });
    std::string page =
        fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{0}: "
                    "batch report</title>\n"
                    "<style>{1}</style>\n<h1>{0}</h1>\n<p class=\"muted\">{2} of {3} inputs "
                    "measured, and {4} failed. "
                    "Voxcaliper {5}; for research, not for diagnosis.</p>\n",
                    escaped(manifest.task), reportStyle, std::ssize(results.records) - failed,
                    manifest.inputs.size(), failed, escaped(manifest.programVersion));
    const auto addSection = [&](std::string_view heading, std::string_view tag,
                                std::string_view attributes, const std::string& body) {
        if (!body.empty()) {
            page +=
                fmt::format("<h2>{0}</h2>\n<{1}{2}>\n{3}</{1}>\n", heading, tag, attributes, body);
        }
    };
    std::string notices;
    for (const std::string& notice : noticesOf(results)) {
        notices += "<li>" + escaped(notice) + "</li>\n";
    }
    const std::vector<Quantity> quantities = quantitiesOf(results.records);
    std::string plots;
    std::string rows = "<table>\n<tr><th>Input</th>";
    for (const Quantity& quantity : quantities) {
        plots += plotOf(quantity, manifest);
        rows += "<th class=\"number\">" + quantity.heading() + "</th>";
    }
    rows += "<th>Settings for this input</th><th>SHA-256</th></tr>\n";
    for (const std::size_t input : results.records | std::views::keys) {
        rows += rowOf(results, input, quantities);
    }
    std::string settings;
    for (const auto& [step, parameter, value] : manifest.settings) {
        settings += fmt::format("<tr><th>{}</th><td>{}</td><td>{}</td></tr>\n", escaped(step),
                                escaped(parameter), escaped(value));
    }
    if (plots.empty() && !manifest.fieldNames.empty()) {
        plots = "<p>No number differs between the inputs.</p>\n";
    }
    addSection("Notices", "ul", "", notices);
    addSection(manifest.fieldNames.empty()
                   ? "Numbers that vary between the inputs"
                   : "Numbers by " + escaped(manifest.fieldNames[conditionIn(manifest)]) +
                         ", with a dot for each input",
               "div", " class=\"plots\"", plots);
    addSection("Settings", "table", "", settings);
    addSection("Inputs", "div", " class=\"wide\"", rows + "</table>\n");
    addSection("Overlays", "div", " class=\"plots\"", overlaysOf(results));
    return page + "</html>\n";
}

} // namespace voxcaliper
