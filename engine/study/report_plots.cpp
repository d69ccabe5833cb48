#include "engine/study/report_plots.h"

#include "engine/data/chart.h"
#include "engine/io/json.h"

#include <fmt/format.h>

#include <numeric>

namespace voxcaliper::report {

namespace {

/// NaN for one value.
double deviationOf(const std::vector<double>& values) {
    double squares = 0;
    for (const double mean = meanOf(values); const double value : values) {
        squares += (value - mean) * (value - mean);
    }
    return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

} // namespace

std::string escaped(std::string_view text) {
    std::string safe;
    for (const char letter : asUtf8(text)) {
        const bool isMarkup = std::string_view("&<>\"'").find(letter) != std::string::npos;
        safe += isMarkup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
    }
    return safe;
}

std::string shortNumber(double value) {
    if (std::isnan(value)) {
        return {};
    }
    return std::abs(value) < 1e4 ? fmt::format("{:.4g}", value) : fmt::format("{:.0f}", value);
}

std::string summaryOf(std::vector<double> values) {
    std::ranges::sort(values);
    const double median = std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
    return values.size() == 1
               ? shortNumber(median) + "; 1 input"
               : fmt::format("Mean {}, SD {}, median {}; {} inputs", shortNumber(meanOf(values)),
                             shortNumber(deviationOf(values)), shortNumber(median), values.size());
}

std::string histogramOf(std::vector<double> values) {
    std::ranges::sort(values);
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

std::string dotPlotOf(const std::vector<Group>& groups) {
    constexpr double width = 260;
    constexpr double rowHeight = 36;
    ValueRange range{infinity, -infinity};
    for (const Group& group : groups) {
        const double spread = std::fmax(deviationOf(group.values), 0);
        range = {
            std::min({range.low, std::ranges::min(group.values), meanOf(group.values) - spread}),
            std::max({range.high, std::ranges::max(group.values), meanOf(group.values) + spread})};
    }
    const auto xOf = [&](double value) {
        return 5 + (width - 10) * (value - range.low) / (range.high - range.low);
    };
    const double height = rowHeight * static_cast<double>(groups.size());
    std::string svg = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img">)", width, height + 16);
    for (double top = 0; const auto& [name, values] : groups) {
        const double mean = meanOf(values);
        const double spread = std::fmax(deviationOf(values), 0);
        svg += fmt::format(R"(<text y="{}">{}</text>)", top + 11, escaped(name));
        for (int i = 0; const double value : values) {
            svg += fmt::format(R"(<circle cx="{:.1f}" cy="{}" r="3"/>)", xOf(value),
                               top + 20 + i++ * 2 % 5 * 2);
        }
        svg += fmt::format(R"(<path d="M{0:.1f} {1}H{2:.1f}M{3:.1f} {4}v16"/>)", xOf(mean - spread),
                           top + 24, xOf(mean + spread), xOf(mean), top + 16);
        top += rowHeight;
    }
    return svg +
           fmt::format(
               R"(<line x2="{0}" y1="{1}" y2="{1}"/><text y="{2}">{3}</text><text x="{0}" y="{2}" text-anchor="end">{4}</text></svg>)",
               width, height, height + 13, shortNumber(range.low), shortNumber(range.high));
}

} // namespace voxcaliper::report
