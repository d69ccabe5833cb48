#pragma once

#include "kernels/runtime/grid.h"

#include <memory>
#include <typeinfo>

namespace voxcaliper {

/// Shares a value of a type that only its own steps know, such as a model. It never changes.
class Handle {
public:
    Handle() = default;

    /// `bytes` is roughly what it holds in the host's memory, for the cache's budget.
    template <class T>
    Handle(std::shared_ptr<const T> value, Index bytes)
        : value_(std::move(value)), type_(&typeid(T)), bytes_(bytes) {}

    template <class T>
    static Handle of(T value, Index bytes = 0) {
        return {std::make_shared<const T>(std::move(value)), bytes};
    }

    /// Null where it holds another type.
    template <class T>
    std::shared_ptr<const T> as() const {
        return *type_ == typeid(T) ? std::static_pointer_cast<const T>(value_) : nullptr;
    }

    Index bytes() const { return bytes_; }

private:
    std::shared_ptr<const void> value_;
    const std::type_info* type_ = &typeid(void);
    Index bytes_ = 0;
};

} // namespace voxcaliper
