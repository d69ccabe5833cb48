#pragma once

#include <string>
#include <vector>

namespace voxcaliper {

struct NamedNumber {
    /// Its name in JSON and tables; users' scripts rely on it.
    std::string key;
    std::string label;
    double value = 0;
    std::string unit;
    /// The answer to the user's question is shown first. A detail is only in files and copies.
    enum Rank { Answer, Usual, Detail } rank = Usual;
    /// Whether people read it as a percentage.
    bool isFraction = false;
    /// The significant digits that are shown.
    int digits = 3;
    /// What is shown in place of the value, such as a verdict.
    std::string words;
};

using Numbers = std::vector<NamedNumber>;

inline NamedNumber fraction(std::string key, std::string label, double value) {
    return {.key = std::move(key), .label = std::move(label), .value = value, .isFraction = true};
}

/// The largest of 1, 2 and 5 times a power of ten that is at most `value`.
double roundStepBelow(double value);

/// The number that one gets by typing its first significant digits.
double withDigits(double value, int digits);

} // namespace voxcaliper
