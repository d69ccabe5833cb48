#pragma once

#include "engine/data/loaded.h"
#include "engine/data/value.h"
#include "engine/graph/param.h"

#include <list>
#include <unordered_map>

namespace voxcaliper {

/// What one step, or the loading of one source, gave.
struct Result {
    Values outputs;
    UsedParams params;
    std::vector<std::string> notices;
    /// Whether it was meant for the card and did not fit.
    bool fellBackToCpu = false;
    /// Of a source.
    Provenance provenance;
    /// Of a step: how long it took, with the stages that were not cached.
    double computeMs = 0;
    /// See `Context::failure`.
    std::string failure;
};

using ResultPtr = std::shared_ptr<const Result>;

/// Results by key, under byte budgets. The least recently used go first, and a result that anyone
/// else still holds, such as the one on screen, stays. Any thread may use it.
class Cache {
public:
    explicit Cache(const Footprint& budget) : budget_(budget) {}
    /// Enough to go back a few slider moves, while leaving most of the memory for the work.
    static Footprint budgetFor(const Device& device);

    /// Null when absent.
    ResultPtr find(const std::string& key);
    void insert(const std::string& key, ResultPtr result);
    void dropUnused();
    /// Forgets every result that has voxels on the card alone, whoever holds it.
    void dropCardOnly();
    /// Voxels that several results share count once.
    Footprint footprint() const;

private:
    using Entries = std::list<std::pair<std::string, ResultPtr>>;

    Footprint measure() const;
    /// Returns what was dropped, for the caller to free outside the lock.
    Entries trimTo(const Footprint& budget, std::size_t mostEntries);

    Footprint budget_;
    mutable std::mutex mutex_;
    /// Least recently used first.
    Entries entries_;
    std::unordered_map<std::string, Entries::iterator> index_;
};

} // namespace voxcaliper
