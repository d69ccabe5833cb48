#include "engine/graph/names.h"

#include <algorithm>

namespace voxcaliper {

namespace {

std::string plainNameOf(const Step& step) {
    constexpr std::size_t longest = 100;
    std::string plain;
    bool isAfterGap = false;
    for (const char letter : step.name) {
        const auto byte = static_cast<unsigned char>(letter);
        const bool isKept = byte >= 0x80 || std::isalnum(byte) != 0;
        if (isKept) {
            plain += isAfterGap && !plain.empty() ? std::string{'_', letter} : std::string{letter};
        }
        isAfterGap = !isKept;
    }
    return plain.size() > longest ? "" : plain;
}

/// Some file systems take those for one name.
bool differInCaseAtMost(const std::string& a, const std::string& b) {
    return std::ranges::equal(
        a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

} // namespace

std::string stemOf(const Pipeline& pipeline, const Step& step) {
    const std::string plain = plainNameOf(step);
    const auto isAlike = [&](const Step& other) {
        return other.id != step.id && (differInCaseAtMost(other.id, plain) ||
                                       differInCaseAtMost(plainNameOf(other), plain));
    };
    return plain.empty() || std::ranges::any_of(pipeline.allSteps(), isAlike) ? step.id : plain;
}

void labelBySteps(Numbers& numbers, const std::vector<const Step*>& steps) {
    std::map<std::string, int> uses;
    for (const NamedNumber& number : numbers) {
        ++uses[number.label];
    }
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        if (uses[numbers[i].label] > 1 || !steps[i]->name.empty()) {
            numbers[i].label += " (" + steps[i]->label() + ')';
        }
    }
}

} // namespace voxcaliper
