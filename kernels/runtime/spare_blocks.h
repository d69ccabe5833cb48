#pragma once

#include "kernels/runtime/grid.h"

#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace voxcaliper {

/// The latest blocks of memory that were released, since a slider asks for the same sizes again
/// and again. Any thread may call it.
class SpareBlocks {
public:
    using Free = std::function<void(void*)>;

    SpareBlocks(Index mostBytes, Free free) : mostBytes_(mostBytes), free_(std::move(free)) {}

    /// Null when there is none of this size.
    void* take(Index bytes);
    /// Frees the oldest blocks where there are too many.
    void keep(void* memory, Index bytes);

private:
    struct Block {
        std::unique_ptr<void, std::reference_wrapper<const Free>> memory;
        Index bytes;
    };

    Index mostBytes_;
    Free free_;
    std::mutex mutex_;
    std::list<Block> blocks_;
};

} // namespace voxcaliper
