#include "engine/graph/cache.h"

#include "engine/data/chunks.h"

#include <unordered_set>

namespace voxcaliper {

namespace {

/// Bounds the bookkeeping where results are too small for the byte budgets to.
constexpr std::size_t maxEntries = 256;

void count(const Result& result, std::unordered_set<const Channel*>& seen, Footprint& total) {
    for (const Value& value : result.outputs) {
        if (const auto* handle = std::get_if<Handle>(&value)) {
            total.hostBytes += handle->bytes();
        } else if (const auto* shapes = std::get_if<ShapesPtr>(&value)) {
            total.hostBytes += (*shapes)->bytes();
        } else if (const auto* table = std::get_if<TablePtr>(&value)) {
            total.hostBytes += (*table)->bytes();
        }
        const auto* image = std::get_if<Image>(&value);
        for (std::size_t i = 0; image != nullptr && i < image->channels.size(); ++i) {
            if (const Channel* channel = image->channels[i].get(); seen.insert(channel).second) {
                // Scratch files count as memory, or hundreds of results would fill the disk.
                total.hostBytes += channel->onHost().bytes() +
                                   (channel->chunks() ? channel->chunks()->scratchBytes : 0);
                total.cardBytes += channel->onCard().bytes();
            }
        }
    }
}

} // namespace

Footprint Cache::budgetFor(const Device& device) {
    constexpr Index gibibyte = Index{1} << 30;
    return {.hostBytes = std::min(Device().memoryBytes() / 4, 2 * gibibyte),
            .cardBytes = device.isCuda() ? std::min(device.memoryBytes() / 4, 4 * gibibyte) : 0};
}

ResultPtr Cache::find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) {
        return nullptr;
    }
    entries_.splice(entries_.end(), entries_, found->second);
    return found->second->second;
}

void Cache::insert(const std::string& key, ResultPtr result) {
    Entries dropped;
    const std::scoped_lock lock(mutex_);
    if (!index_.contains(key)) {
        index_[key] = entries_.emplace(entries_.end(), key, std::move(result));
    }
    dropped = trimTo(budget_, maxEntries);
}

void Cache::dropUnused() {
    Entries dropped;
    const std::scoped_lock lock(mutex_);
    dropped = trimTo({}, 0);
}

void Cache::dropCardOnly() {
    const auto isCardOnly = [](const Value& value) {
        const auto* image = std::get_if<Image>(&value);
        return image != nullptr && std::ranges::any_of(image->channels, [](const auto& channel) {
                   return !channel->onHost() && !channel->chunks();
               });
    };
    const std::scoped_lock lock(mutex_);
    entries_.remove_if([&](const auto& entry) {
        return std::ranges::any_of(entry.second->outputs, isCardOnly) &&
               index_.erase(entry.first) > 0;
    });
}

Footprint Cache::footprint() const {
    const std::scoped_lock lock(mutex_);
    return measure();
}

// Measured anew each time, because channels gain copies after they are inserted.
Footprint Cache::measure() const {
    std::unordered_set<const Channel*> seen;
    Footprint total;
    for (const auto& [key, result] : entries_) {
        count(*result, seen, total);
    }
    return total;
}

Cache::Entries Cache::trimTo(const Footprint& budget, std::size_t mostEntries) {
    Entries dropped;
    Footprint used = measure();
    for (auto next = entries_.begin(); next != entries_.end();) {
        const auto entry = next++;
        const bool hostIsOver = used.hostBytes > budget.hostBytes;
        const bool cardIsOver = used.cardBytes > budget.cardBytes;
        const bool isCrowded = entries_.size() > mostEntries;
        if (!hostIsOver && !cardIsOver && !isCrowded) {
            break;
        }
        std::unordered_set<const Channel*> seen;
        Footprint own;
        count(*entry->second, seen, own);
        const bool helps =
            isCrowded || (hostIsOver && own.hostBytes > 0) || (cardIsOver && own.cardBytes > 0);
        if (helps && entry->second.use_count() == 1) {
            index_.erase(entry->first);
            dropped.splice(dropped.end(), entries_, entry);
            used = measure();
        }
    }
    return dropped;
}

} // namespace voxcaliper
