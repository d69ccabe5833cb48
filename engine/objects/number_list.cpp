#include "engine/objects/number_list.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace voxcaliper {

std::vector<double> numbersIn(std::string_view text, std::string_view label) {
    constexpr std::string_view gaps = " \t,;";
    std::vector<double> numbers;
    for (std::size_t first = 0;
         (first = text.find_first_not_of(gaps, first)) != std::string_view::npos;) {
        const std::string_view word = text.substr(first, text.find_first_of(gaps, first) - first);
        const auto [end, status] =
            std::from_chars(word.begin(), word.end(), numbers.emplace_back());
        if (status != std::errc() || end != word.end() || !std::isfinite(numbers.back())) {
            throw Error(
                fmt::format("{} must be a list of numbers, and \"{}\" is none.", label, word));
        }
        first += word.size();
    }
    return numbers;
}

} // namespace voxcaliper
