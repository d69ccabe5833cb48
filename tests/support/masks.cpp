#include "tests/support/masks.h"

#include <random>
#include <set>

namespace voxcaliper::testing {

Slices slicesIn(const Mask& mask, const Size3& size) {
    Slices slices;
    for (Index z = 0; z < size[2]; ++z) {
        Runs runs;
        for (Index at = 0; at <= size[0] * size[1]; ++at) {
            const bool isIn = at < size[0] * size[1] &&
                              mask[linearIndex(size, {at / size[1], at % size[1], z})] != 0;
            if (isIn != (runs.size() % 2 == 1)) {
                runs.push_back(at);
            }
        }
        setSlice(slices, z, runs);
    }
    return slices;
}

Mask pixelsOf(const Slices& slices, const Size3& size) {
    Mask mask(voxelCount(size));
    for (const auto& [z, runs] : slices) {
        for (std::size_t i = 0; i < runs->size(); i += 2) {
            for (Index at = runs->at(i); at < runs->at(i + 1); ++at) {
                mask.at(linearIndex(size, {at / size[1], at % size[1], z})) = 1;
            }
        }
    }
    return mask;
}

Mask speckles(const Size3& size, unsigned seed) {
    std::mt19937 random(seed);
    Mask mask(voxelCount(size));
    std::ranges::generate(mask, [&] { return random() % 10 < seed % 11 ? 1 : 0; });
    return mask;
}

bool areConnectedPieces(const std::vector<std::uint32_t>& labels, const Size3& size, Index count) {
    std::vector<bool> isSeen(labels.size());
    std::set<std::uint32_t> met;
    for (Index seed = 0; seed < std::ssize(labels); ++seed) {
        if (isSeen[seed]) {
            continue;
        }
        if (!met.insert(labels[seed]).second) {
            return false;
        }
        isSeen[seed] = true;
        for (std::vector waiting{seed}; !waiting.empty();) {
            const Voxel from = voxelAt(size, waiting.back());
            waiting.pop_back();
            for (int face = 0; face < 6; ++face) {
                Voxel to = from;
                Index& along = to.at(face / 2);
                along = std::clamp(along + (face % 2 * 2 - 1), Index{0}, size.at(face / 2) - 1);
                if (const Index i = linearIndex(size, to);
                    !isSeen[i] && labels[i] == labels[seed]) {
                    isSeen[i] = true;
                    waiting.push_back(i);
                }
            }
        }
    }
    return std::ssize(met) == count && *met.begin() == 1 && std::cmp_equal(*met.rbegin(), count);
}

} // namespace voxcaliper::testing
