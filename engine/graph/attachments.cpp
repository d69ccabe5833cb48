#include "engine/graph/attachments.h"

#include <algorithm>

namespace voxcaliper {

Attachments::Attachments(const Attachments& other) {
    for (const auto& [name, entry] : other.entries_) {
        entries_.emplace(name, entry->copy());
    }
}

Attachments& Attachments::operator=(Attachments other) noexcept {
    entries_ = std::move(other.entries_);
    return *this;
}

bool Attachments::operator==(const Attachments& other) const {
    return std::ranges::all_of(
               entries_,
               [&](const auto& own) { return own.second->equals(other.find(own.first)); }) &&
           std::ranges::all_of(other.entries_, [&](const auto& theirs) {
               return entries_.contains(theirs.first) || theirs.second->equals(nullptr);
           });
}

const Attachments::Entry* Attachments::find(std::string_view name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() || found->second->equals(nullptr) ? nullptr
                                                                     : found->second.get();
}

bool Attachments::holdsHandWork() const {
    return std::ranges::any_of(entries_, [](const auto& own) { return own.second->isHandWork(); });
}

} // namespace voxcaliper
