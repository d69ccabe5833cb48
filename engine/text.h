#pragma once

#include <functional>
#include <string>

namespace voxcaliper {

/// "a, b, c", for messages that list the choices.
template <class Range, class Name = std::identity>
std::string listed(const Range& items, Name name = {}) {
    std::string list;
    for (const auto& item : items) {
        list += list.empty() ? "" : ", ";
        list += std::invoke(name, item);
    }
    return list;
}

} // namespace voxcaliper
