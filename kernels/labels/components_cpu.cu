#include "kernels/labels/components_cpu.h"

#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/parallel.h"

#include <bit>
#include <cstring>
#include <numeric>

// Union-find over the runs of each row, as on the GPU. Here a branch that is guessed wrong costs
// most, so contacts that join nothing new are masked out before any run is looked up.
namespace voxcaliper::kernels {

namespace row_runs {
namespace {

using Word = std::uint64_t;

struct Part {
    Word bits;
    Word starts;
    /// The row's runs that start in earlier words.
    std::uint32_t before;
};

/// A row has an empty part at each end, and so is a row that lies outside the image.
struct Row {
    const Part* parts;
    std::uint32_t runsBefore;

    /// Runs count from 1.
    std::uint32_t runAt(Index x) const {
        const Part& part = parts[x >> 6];
        return runsBefore + part.before + std::popcount(part.starts << (63 - (x & 63)));
    }
};

/// Returns the number of its runs.
std::uint32_t packRow(const std::uint8_t* mask, Index width, bool ofBackground, Part* parts) {
    std::uint32_t runs = 0;
    Word carried = 0;
    parts[-1] = {};
    for (Index x = 0; x < width; x += 64) {
        const auto count = static_cast<int>(std::min(Index{64}, width - x));
        Word bits = 0;
        int bit = 0;
        for (Word eight = 0; bit + 8 <= count; bit += 8) {
            std::memcpy(&eight, mask + x + bit, 8);
            bits |= eight * 0x0102040810204080U >> 56 << bit;
        }
        for (; bit < count; ++bit) {
            bits |= Word{mask[x + bit]} << bit;
        }
        bits = ofBackground ? ~bits & ~Word{0} >> (64 - count) : bits;
        *parts = {bits, bits & ~(bits << 1 | carried), runs};
        runs += std::popcount(parts++->starts);
        carried = bits >> 63;
    }
    *parts = {};
    return runs;
}

/// The last bit of each stretch of `contacts` that has no bit of `known`.
Word lastOfUnknown(Word contacts, Word known) {
    const Word open = contacts & ~known;
    const Word lasts = contacts & ~(contacts >> 1);
    // A carry from a stretch's first bit clears its last one only if all between are open.
    return lasts & open & ~(open + (open & ~(contacts << 1)));
}

struct Joiner {
    Index words;
    bool isFull;
    std::uint32_t* parents;

    void unite(Word contacts, Index word, const Row& own, const Row& other, int shift) const {
        for (; contacts != 0; contacts &= contacts - 1) {
            const Index x = 64 * word + std::countr_zero(contacts);
            shared::unite(parents, own.runAt(x), other.runAt(x + shift));
        }
    }

    /// `freeOf` gives a row's bits in a word that no other contact is known to join.
    template <class Free>
    void joinCorners(Index word, const Row& own, const Row& other, const Free& freeOf) const {
        const Word lone = freeOf(own, word) & ~other.parts[word].bits;
        const auto loneOthers = [&](Index at) { return freeOf(other, at) & ~own.parts[at].bits; };
        if (lone != 0) {
            unite(lone & (loneOthers(word) << 1 | loneOthers(word - 1) >> 63), word, own, other,
                  -1);
            unite(lone & (loneOthers(word) >> 1 | loneOthers(word + 1) << 63), word, own, other, 1);
        }
    }

    /// `front` comes before it along y, and `below` has the three rows around it in the slice
    /// before.
    void join(const Row& own, const Row& front, const std::array<Row, 3>& below) const {
        const auto all = [](const Row& row, Index word) { return row.parts[word].bits; };
        // What touches the row straight below is joined through that.
        const auto uncovered = [&](const Row& row, Index word) {
            return all(row, word) & ~all(below[1], word);
        };
        for (Index word = 0; word < words; ++word) {
            const Word bits = all(own, word);
            if (bits == 0) {
                continue;
            }
            const Word squares = all(front, word) & all(below[0], word);
            unite(lastOfUnknown(bits & all(front, word), 0), word, own, front, 0);
            unite(lastOfUnknown(bits & all(below[1], word), squares), word, own, below[1], 0);
            if (!isFull) {
                continue;
            }
            joinCorners(word, own, front, all);
            joinCorners(word, own, below[1], all);
            for (const int side : {0, 2}) {
                const Word known = all(below[1], word) | (side == 0 ? all(front, word) : 0);
                unite(lastOfUnknown(bits & all(below[side], word), known), word, own, below[side],
                      0);
                joinCorners(word, own, below[side], uncovered);
            }
        }
    }
};

/// It may write `Overshoot` labels past the row's end.
template <int Overshoot>
void paintRow(const Row& row, Index width, const Label* labelOfRun, Label* labels) {
    const Label* next = labelOfRun + row.runsBefore + 1;
    Label label = 0;
    Index from = 0;
    const auto fillTo = [&](Index end) {
        for (; from < end; from += Overshoot) {
            std::fill_n(labels + from, Overshoot, label);
        }
        from = end;
    };
    for (Index word = 0; 64 * word < width; ++word) {
        const Word bits = row.parts[word].bits;
        for (Word edges = bits ^ (bits << 1 | row.parts[word - 1].bits >> 63); edges != 0;
             edges &= edges - 1) {
            fillTo(64 * word + std::countr_zero(edges));
            label = label == 0 ? *next++ : 0;
        }
    }
    fillTo(width);
}

} // namespace
} // namespace row_runs

Label labelComponentsOnCpu(const Device& device, const std::uint8_t* mask, const Size3& size,
                           Connectivity connectivity, bool ofBackground, Label* labels) {
    using namespace row_runs;
    const Index width = size[0];
    const Index rows = size[1] * size[2];
    const Index words = divideRoundingUp(width, 64);
    const Buffer packed = device.allocate<Part>(rows * (words + 2));
    const auto partsOf = [&](Index row) { return packed.data<Part>() + row * (words + 2) + 1; };
    std::vector<std::uint32_t> runsBefore(rows + 1);
    parallelFor(device.share(0, 0.1), rows, width, [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
            runsBefore[row + 1] = packRow(mask + row * width, width, ofBackground, partsOf(row));
        }
    });
    std::partial_sum(runsBefore.begin(), runsBefore.end(), runsBefore.begin());
    const std::vector<Part> empty(words + 2);
    const auto rowAt = [&](Index y, Index z) {
        const Index row = z * size[1] + y;
        return y < 0 || y >= size[1] || z < 0 ? Row{&empty[1], 0}
                                              : Row{partsOf(row), runsBefore[row]};
    };

    const Index runs = runsBefore.back();
    const Buffer forest = device.allocate<std::uint32_t>(runs + 1);
    auto* parents = forest.data<std::uint32_t>();
    std::iota(parents, parents + runs + 1, 0U);
    const Joiner joiner{words, connectivity == Connectivity::Full, parents};
    parallelFor(device.share(0.1, 0.5), rows, divideRoundingUp(width, 4),
                [&](Index begin, Index end) {
                    for (Index row = begin; row < end; ++row) {
                        const Index y = row % size[1];
                        const Index z = row / size[1];
                        joiner.join(rowAt(y, z), rowAt(y - 1, z),
                                    {rowAt(y - 1, z - 1), rowAt(y, z - 1), rowAt(y + 1, z - 1)});
                    }
                });
    // A run's parent comes before it, and has its label by then.
    Label count = 0;
    for (Index run = 1; run <= runs; ++run) {
        parents[run] = parents[run] == run ? ++count : parents[parents[run]];
    }

    constexpr int overshoot = 16;
    parallelFor(
        device.share(0.5, 1), rows, divideRoundingUp(width, 8), [&](Index begin, Index end) {
            for (Index row = begin; row < end; ++row) {
                const bool hasRoom = (end - row - 1) * width >= overshoot;
                (hasRoom ? paintRow<overshoot> : paintRow<1>)({partsOf(row), runsBefore[row]},
                                                              width, parents, labels + row * width);
            }
        });
    return count;
}

} // namespace voxcaliper::kernels
