#pragma once

#include "engine/graph/operation.h"

#include <deque>
#include <mutex>

namespace voxcaliper {

/// The operations that steps can be made of. It can grow while the program runs, and an operation
/// keeps its address. Any thread may use it.
class Registry {
public:
    /// Under a heading of the menus. Throws Error for an id that is taken or is no plain word, and
    /// for an operation that gives nothing or has a tool for a port that it lacks.
    void add(const std::string& group, std::vector<Operation> operations);

    /// It is no longer listed or found, and its id is free. Steps that have it keep it.
    void retire(std::string_view id);

    /// In the order in which they were added.
    std::vector<const Operation*> all() const;
    /// Rises with every change.
    std::size_t revision() const;
    /// Null for an unknown id.
    const Operation* find(std::string_view id) const;
    /// Throws Error for an unknown id.
    const Operation& named(std::string_view id) const;

private:
    mutable std::mutex mutex_;
    std::deque<Operation> operations_;
    std::vector<const Operation*> current_;
};

} // namespace voxcaliper
