#include "kernels/runtime/spare_blocks.h"

#include <algorithm>

namespace voxcaliper {

void* SpareBlocks::take(Index bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(blocks_, bytes, &Block::bytes);
    if (found == blocks_.end()) {
        return nullptr;
    }
    void* memory = found->memory.release();
    blocks_.erase(found);
    return memory;
}

void SpareBlocks::keep(void* memory, Index bytes) {
    constexpr int mostBlocks = 64;
    std::list<Block> dropped; // Freed after the lock is released.
    dropped.push_back({{memory, std::cref(free_)}, bytes});
    if (bytes > mostBytes_) {
        return;
    }
    const std::scoped_lock lock(mutex_);
    blocks_.splice(blocks_.begin(), dropped);
    Index total = 0;
    int count = 0;
    const auto excess = std::ranges::find_if(blocks_, [&](const Block& block) {
        return (total += block.bytes) > mostBytes_ || ++count > mostBlocks;
    });
    dropped.splice(dropped.end(), blocks_, excess, blocks_.end());
}

} // namespace voxcaliper
