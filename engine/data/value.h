#pragma once

#include "engine/data/chart.h"
#include "engine/data/shapes.h"

namespace voxcaliper {

/// What flows between steps. An optional output that was not asked for is `std::monostate`.
using Value = std::variant<std::monostate, Image, Numbers, TablePtr, ShapesPtr, Chart, Handle>;
using Values = std::vector<Value>;

/// Of a table, shapes or a chart; nothing for another value.
std::optional<Table> tableOf(const Value& value);

/// What a handle holds; null for another type or value.
template <class T>
std::shared_ptr<const T> heldIn(const Value& value) {
    const auto* handle = std::get_if<Handle>(&value);
    return handle != nullptr ? handle->as<T>() : nullptr;
}

} // namespace voxcaliper
