#include "kernels/scratch/palette.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace voxcaliper::kernels::palette {

using Place = std::uint16_t;

Index shrink(std::span<std::uint32_t> values) {
    constexpr int hashBits = 14;
    constexpr std::size_t fewestValues = 1024;
    const std::size_t mostEntries = std::min<std::size_t>(values.size() / 4, 4096);
    const auto plainBytes = static_cast<Index>(values.size_bytes());
    if (values.size() < fewestValues) {
        return plainBytes;
    }
    // One more than a place; 0 where a slot is free.
    std::array<Place, 1 << hashBits> slots{};
    std::vector<std::uint32_t> entries;
    std::vector<Place> places(values.size());
    for (Place* place = places.data(); const std::uint32_t value : values) {
        std::size_t slot = value * 2'654'435'761U >> (32 - hashBits);
        while (slots[slot] != 0 && entries[slots[slot] - 1] != value) {
            slot = (slot + 1) % slots.size();
        }
        if (slots[slot] == 0) {
            if (entries.size() == mostEntries) {
                return plainBytes;
            }
            entries.push_back(value);
            slots[slot] = static_cast<Place>(entries.size());
        }
        *place++ = slots[slot] - 1;
    }
    std::ranges::copy(entries, values.begin());
    std::memcpy(values.data() + entries.size(), places.data(), places.size() * sizeof(Place));
    return static_cast<Index>(std::span(entries).size_bytes() + std::span(places).size_bytes());
}

std::span<const std::uint32_t> entriesOf(std::span<const char> stored, Index count) {
    const bool isPlain = stored.size() == count * sizeof(std::uint32_t);
    return {reinterpret_cast<const std::uint32_t*>(stored.data()),
            (stored.size() - (isPlain ? 0 : count * sizeof(Place))) / sizeof(std::uint32_t)};
}

const std::uint32_t* expand(std::span<const char> stored, Index count,
                            std::vector<std::uint32_t>& room) {
    const std::span<const std::uint32_t> entries = entriesOf(stored, count);
    if (std::ssize(entries) == count) {
        return entries.data();
    }
    const auto* places = reinterpret_cast<const Place*>(entries.data() + entries.size());
    room.resize(count);
    std::transform(places, places + count, room.begin(),
                   [&](Place place) { return entries[place]; });
    return room.data();
}

} // namespace voxcaliper::kernels::palette
