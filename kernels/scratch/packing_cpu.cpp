#include "kernels/scratch/packing.h"

#include "kernels/scratch/palette.h"

#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/scratch/packing_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::packing::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Word = std::uint64_t;
constexpr Index wordBits = 64;

/// Values are compared and copied as their bits.
template <class Visit>
void withWidthOf(PixelType type, const Visit& visit) {
    visitPixels(nullptr, type, [&]<class T>(const T*) { visit(hwy::MakeUnsigned<T>()); });
}

Index wordsOf(const VoxelBox& block) {
    return divideRoundingUp(block.size()[0], wordBits) * block.rows();
}

/// What follows the words of a block that has several values, and how many changes they mark.
std::pair<std::span<const char>, Index> changedIn(std::span<const char> packed,
                                                  const VoxelBox& block) {
    const std::span words(reinterpret_cast<const Word*>(packed.data()), wordsOf(block));
    Index count = 0;
    for (const Word word : words) {
        count += std::popcount(word);
    }
    return {packed.subspan(words.size_bytes()), count};
}

/// The first counts as a change.
template <class T>
HWY_INLINE Word changesIn(const T* values, Index count) {
    const hn::CappedTag<T, wordBits> d;
    const auto lanes = static_cast<Index>(hn::Lanes(d));
    Word changes = 1;
    for (Index i = 0; i + 1 < count; i += lanes) {
        const Index left = count - 1 - i;
        const auto differs =
            left >= lanes ? hn::LoadU(d, values + i + 1) != hn::LoadU(d, values + i)
                          : hn::LoadN(d, values + i + 1, left) != hn::LoadN(d, values + i, left);
        changes |= hn::BitsFromMask(d, differs) << (i + 1);
    }
    return changes;
}

/// Returns the end of what it wrote. There must be room for `count` values.
template <class T>
HWY_INLINE T* copyChanged(Word changes, const T* values, Index count, T* next) {
    const hn::CappedTag<T, 8> d;
    if (sizeof(T) >= 4 && count == wordBits && std::popcount(changes) > 8) {
        for (Index i = 0; i < wordBits; i += static_cast<Index>(hn::Lanes(d))) {
            const auto bits = std::bit_cast<std::array<std::uint8_t, 8>>(changes >> i);
            next += hn::CompressBitsStore(hn::LoadU(d, values + i), bits.data(), d, next);
        }
        return next;
    }
    for (; changes != 0; changes &= changes - 1) {
        *next++ = values[std::countr_zero(changes)];
    }
    return next;
}

template <class T>
void packAs(const T* values, const VoxelBox& box, const VoxelBox& block,
            std::vector<char>& packed) {
    const Index width = block.size()[0];
    const Index words = wordsOf(block);
    packed.resize(words * sizeof(Word) + voxelCount(block.size()) * sizeof(T));
    auto* word = reinterpret_cast<Word*>(packed.data());
    T* const first = reinterpret_cast<T*>(word + words);
    T* next = first;
    for (Index z = block.low[2]; z < block.end[2]; ++z) {
        for (Index y = block.low[1]; y < block.end[1]; ++y) {
            const T* row = values + box.indexOf({block.low[0], y, z});
            for (Index x = 0; x < width; x += wordBits) {
                const Index count = std::min(wordBits, width - x);
                *word = changesIn(row + x, count);
                next = copyChanged(*word++, row + x, count, next);
            }
        }
    }
    if (std::all_of(first, next, [&](T value) { return value == *first; })) {
        std::memcpy(packed.data(), first, sizeof(T));
        packed.resize(sizeof(T));
    } else if constexpr (sizeof(T) == 4) {
        packed.resize(words * sizeof(Word) + palette::shrink({first, next}));
    } else {
        packed.resize(reinterpret_cast<char*>(next) - packed.data());
    }
}

/// The voxels from `from` to before `to` of a word, whose values start at `changed`.
template <class T>
HWY_INLINE void expand(Word changes, const T* changed, Index from, Index to, T* target) {
    changed += std::popcount(changes << (wordBits - 1 - from)) - 1;
    changes = changes >> from & ~Word{1};
    if (changes == 0) {
        std::fill_n(target, to - from, *changed);
        return;
    }
    Index i = 0;
    if constexpr (sizeof(T) >= 4) {
        // A lane takes the value as many places on as there are changes up to it.
        const hn::CappedTag<T, 8> d;
        const auto lanes = static_cast<Index>(hn::Lanes(d));
        const auto upToLane = hn::Sub(hn::Shl(hn::Set(d, 2), hn::Iota(d, 0)), hn::Set(d, 1));
        for (; i + lanes <= to - from; i += lanes, changes >>= lanes) {
            changed += changes & 1;
            const auto later = static_cast<T>(changes & ((Word{1} << lanes) - 2));
            const auto places = hn::PopulationCount(hn::And(hn::Set(d, later), upToLane));
            const auto values = hn::LoadN(d, changed, std::popcount(later) + 1);
            hn::StoreU(hn::TableLookupLanes(values, hn::IndicesFromVec(d, places)), d, target + i);
            changed += std::popcount(later);
        }
    }
    for (; i < to - from; ++i, changes >>= 1) {
        changed += changes & 1;
        target[i] = *changed;
    }
}

template <class T>
void unpackAs(std::span<const char> packed, const VoxelBox& block, T* values, const VoxelBox& box) {
    const VoxelBox both = block.within(box);
    if (packed.size() == sizeof(T)) {
        const T value = *reinterpret_cast<const T*>(packed.data());
        for (Index z = both.low[2]; z < both.end[2]; ++z) {
            for (Index y = both.low[1]; y < both.end[1]; ++y) {
                std::fill_n(values + box.indexOf({both.low[0], y, z}), both.size()[0], value);
            }
        }
        return;
    }
    const auto* word = reinterpret_cast<const Word*>(packed.data());
    const T* changed = reinterpret_cast<const T*>(word + wordsOf(block));
    std::vector<T> room;
    if constexpr (sizeof(T) == 4) {
        const auto [stored, count] = changedIn(packed, block);
        changed = palette::expand(stored, count, room);
    }
    for (Index z = block.low[2]; z < both.end[2]; ++z) {
        for (Index y = block.low[1]; y < block.end[1]; ++y) {
            const bool isWanted = z >= both.low[2] && y >= both.low[1] && y < both.end[1];
            for (Index x = block.low[0]; x < block.end[0]; x += wordBits) {
                const Index from = std::max(x, both.low[0]);
                if (const Index to = std::min(x + wordBits, both.end[0]); isWanted && from < to) {
                    expand(*word, changed, from - x, to - x, values + box.indexOf({from, y, z}));
                }
                changed += std::popcount(*word++);
            }
        }
    }
}

void packWithVectors(const Pixels& values, const VoxelBox& box, const VoxelBox& block,
                     std::vector<char>& packed) {
    withWidthOf(values.type, [&]<class T>(T) {
        packAs(static_cast<const T*>(values.data), box, block, packed);
    });
}

Pixels valuesWithVectors(std::span<const char> packed, const VoxelBox& block, PixelType type) {
    const Index each = bytesPerPixel(type);
    if (std::ssize(packed) == each) {
        return {packed.data(), type, 1};
    }
    const auto [stored, count] = changedIn(packed, block);
    return {stored.data(), type, each == 4 ? std::ssize(palette::entriesOf(stored, count)) : count};
}

void unpackWithVectors(std::span<const char> packed, const VoxelBox& block, PixelType type,
                       void* values, const VoxelBox& box) {
    withWidthOf(type, [&]<class T>(T) { unpackAs(packed, block, static_cast<T*>(values), box); });
}

} // namespace
} // namespace voxcaliper::kernels::packing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels {

namespace packing {
HWY_EXPORT(packWithVectors);
HWY_EXPORT(valuesWithVectors);
HWY_EXPORT(unpackWithVectors);
} // namespace packing

void packBlock(const Pixels& values, const VoxelBox& box, const VoxelBox& block,
               std::vector<char>& packed) {
    using namespace packing;
    HWY_DYNAMIC_DISPATCH(packWithVectors)(values, box, block, packed);
}

Pixels valuesInBlock(std::span<const char> packed, const VoxelBox& block, PixelType type) {
    using namespace packing;
    return HWY_DYNAMIC_DISPATCH(valuesWithVectors)(packed, block, type);
}

void unpackBlock(std::span<const char> packed, const VoxelBox& block, PixelType type, void* values,
                 const VoxelBox& box) {
    using namespace packing;
    HWY_DYNAMIC_DISPATCH(unpackWithVectors)(packed, block, type, values, box);
}

} // namespace voxcaliper::kernels
#endif
