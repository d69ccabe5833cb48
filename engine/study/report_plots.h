#pragma once

#include <string>
#include <vector>

/// Parts of the report's page.
namespace voxcaliper::report {

/// As HTML, in which it stays text.
std::string escaped(std::string_view text);
std::string shortNumber(double value);

/// The mean, SD and median of finite values, at least one, and how many there are.
std::string summaryOf(std::vector<double> values);
/// As SVG.
std::string histogramOf(std::vector<double> values);

struct Group {
    std::string name;
    std::vector<double> values;
};

/// A row of dots for each group, with its mean and SD. Not all values may be equal.
std::string dotPlotOf(const std::vector<Group>& groups);

} // namespace voxcaliper::report
