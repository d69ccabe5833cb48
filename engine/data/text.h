#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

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

/// Adds the sentences that are not there yet.
inline void addNotices(std::vector<std::string>& notices, const std::vector<std::string>& more) {
    for (const std::string& notice : more) {
        if (std::ranges::find(notices, notice) == notices.end()) {
            notices.push_back(notice);
        }
    }
}

} // namespace voxcaliper
