#pragma once

#include "kernels/circles/votes.h"
#include "kernels/runtime/each_processor.h"
#include "kernels/runtime/parallel.h"

#include <bit>
#include <span>

namespace voxcaliper::kernels::hough {

/// The places in a row that pass a finder's quick tests. Each test has a loop of its own, since a
/// branch on the one before would often be guessed wrong.
class PassingPlaces {
public:
    explicit PassingPlaces(int width)
        : width_(width), blocks_(width / blockWidth + 1), places_(width) {}

    template <class Finder>
    FOR_EACH_PROCESSOR std::span<const int> of(const Finder finder, Index first, bool isInnerRow) {
        const int width = width_;
        Block* const firstBlock = blocks_.data();
        Block* endOfBlocks = firstBlock;
        const auto addBlock = [&](int x, int count) {
            const unsigned bits =
                bitsOf(count, [&](int i) { return finder.mayHold(first + x + i); });
            *endOfBlocks = {x, bits};
            endOfBlocks += bits != 0 ? 1 : 0;
        };
        for (int x = 0; x + blockWidth <= width; x += blockWidth) {
            addBlock(x, blockWidth);
        }
        addBlock(width - width % blockWidth, width % blockWidth);
        if constexpr (requires { finder.standsOut(first); }) {
            for (Block& block : std::span(firstBlock, endOfBlocks)) {
                if (isInnerRow && block.x > 0 && block.x + blockWidth < width) {
                    block.bits &= bitsOf(
                        blockWidth, [&](int i) { return finder.standsOut(first + block.x + i); });
                }
            }
        }
        int* next = places_.data();
        for (auto [x, bits] : std::span(firstBlock, endOfBlocks)) {
            for (; bits != 0; bits &= bits - 1) {
                *next++ = x + std::countr_zero(bits);
            }
        }
        return {places_.data(), next};
    }

private:
    static constexpr int blockWidth = 32;

    struct Block {
        int x;
        unsigned bits;
    };

    template <class Test>
    static unsigned bitsOf(int count, const Test& test) {
        // Plain x86-64 cannot shift each lane by its own count.
        static constexpr auto bitAt = [] {
            std::array<unsigned, blockWidth> all{};
            for (int i = 0; i < blockWidth; ++i) {
                all[i] = 1U << i;
            }
            return all;
        }();
        unsigned bits = 0;
        for (int i = 0; i < count; ++i) {
            bits |= bitAt[i] & (test(i) ? ~0U : 0U);
        }
        return bits;
    }

    int width_;
    std::vector<Block> blocks_;
    std::vector<int> places_;
};

/// The rows of a grid, off its margin. Each is first tested in vectors, since few voxels pass.
struct RowScan {
    Place size;
    int margin;
    /// Of the grid, where it is part of a larger one.
    Place origin{};

    int innerSize(int axis) const {
        return axis == 2 && size[2] == 1 ? 1 : std::max(size[axis] - 2 * margin, 0);
    }
    Index rows() const { return innerSize(0) == 0 ? 0 : Index{innerSize(1)} * innerSize(2); }

    template <class Finder, class T>
    void run(Index begin, Index end, const Finder& finder, const Sink<T>& sink) const {
        PassingPlaces passing(innerSize(0));
        std::vector<T> found;
        for (Index row = begin; row < end; ++row) {
            const int y = static_cast<int>(row % innerSize(1)) + margin;
            const int z = size[2] == 1 ? 0 : static_cast<int>(row / innerSize(1)) + margin;
            const Index first = (Index{z} * size[1] + y) * size[0] + margin;
            const bool isInner = y > margin && y + 1 < size[1] - margin &&
                                 (size[2] == 1 || (z > margin && z + 1 < size[2] - margin));
            for (const int x : passing.of(finder, first, isInner)) {
                const Place place{origin[0] + margin + x, origin[1] + y, origin[2] + z};
                if (T value; finder.find(place, first + x, value)) {
                    found.push_back(value);
                }
            }
        }
        sink.add(found.data(), found.size());
    }
};

} // namespace voxcaliper::kernels::hough
