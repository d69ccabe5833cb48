#include "engine/data/text.h"
#include "engine/io/json.h"
#include "engine/study/summary.h"

#include <fmt/format.h>

#include <numeric>

namespace voxcaliper {

namespace {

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
.wide td { white-space: nowrap; }
code { font-size: 11px; }
)";

std::string escaped(std::string_view text) {
    std::string safe;
    for (const char letter : asUtf8(text)) {
        const bool isMarkup = std::string_view("&<>\"'").find(letter) != std::string::npos;
        safe += isMarkup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
    }
    return safe;
}

std::string addressOf(const std::filesystem::path& relative) {
    std::string address = "./";
    for (const unsigned char byte : relative.generic_string()) {
        const bool isPlain = byte < 128 && (std::isalnum(byte) != 0 || byte == '/' || byte == '.');
        address += isPlain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
    }
    return address;
}

std::string shortNumber(double value) {
    if (std::isnan(value)) {
        return {};
    }
    return std::abs(value) < 1e4 ? fmt::format("{:.4g}", value) : fmt::format("{:.0f}", value);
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

/// Of sorted values.
std::string histogramOf(const std::vector<double>& values) {
    constexpr double width = 260;
    constexpr double height = 90;
    constexpr double mostBars = 24;
    const bool areWhole =
        std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
    const double span = values.back() - values.front();
    const double bars = std::clamp(std::ceil(2 * std::sqrt(values.size())), 4.0, mostBars);
    // Bars of whole numbers must each span as many of them.
    const double step = areWhole ? std::ceil((span + 1) / bars) : span / (bars - 1e-9);
    std::map<double, int> counts;
    for (const double value : values) {
        ++counts[span > 0 ? std::floor((value - values.front()) / step) : 0];
    }
    const int most = std::ranges::max(counts | std::views::values);
    const double barWidth = width / (counts.rbegin()->first + 1);
    std::string svg =
        fmt::format(R"(<svg viewBox="0 -14 {} {}" role="img"><text y="-4">Tallest bar: {}</text>)",
                    width, height + 30, most);
    for (const auto& [bar, count] : counts) {
        const double rise = height * count / most;
        svg += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)",
                           bar * barWidth, height - rise, barWidth - 1, rise);
    }
    return svg + fmt::format(R"(<line x2="{0}" y1="{1}" y2="{1}"/><text y="{2}">{3}</text>)"
                             R"(<text x="{0}" y="{2}" text-anchor="end">{4}</text></svg>)",
                             width, height, height + 13, shortNumber(values.front()),
                             shortNumber(values.back()));
}

std::string plotOf(const Quantity& quantity) {
    std::vector<double> values;
    std::ranges::copy_if(quantity.byInput | std::views::values, std::back_inserter(values),
                         [](double value) { return std::isfinite(value); });
    std::ranges::sort(values);
    if (values.empty() || values.front() == values.back()) {
        return {};
    }
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const double value : values) {
        squares += (value - mean) * (value - mean);
    }
    const double median = std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
    return fmt::format("<figure><b>{}</b>{}<figcaption class=\"muted\">Mean {}, SD {}, median {}; "
                       "{} inputs</figcaption></figure>\n",
                       quantity.heading(), histogramOf(values), shortNumber(mean),
                       shortNumber(std::sqrt(squares / (count - 1))), shortNumber(median),
                       values.size());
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
        plots += plotOf(quantity);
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
    addSection("Notices", "ul", "", notices);
    addSection("Numbers that vary between the inputs", "div", " class=\"plots\"", plots);
    addSection("Settings", "table", "", settings);
    addSection("Inputs", "div", " class=\"wide\"", rows + "</table>\n");
    return page + "</html>\n";
}

} // namespace voxcaliper
