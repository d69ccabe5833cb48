#include "kernels/labels/components_cpu.h"
#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/error.h"
#include "kernels/runtime/ranked_bits.h"
#include "kernels/runtime/voxel_loops.cuh"

#include <cstring>

// Union-find over the runs of each row, which are found 32 voxels at a time.
namespace voxcaliper::kernels {

namespace {

constexpr const char* findingPieces = "finding connected components";

struct PackRuns {
    const std::uint8_t* mask;
    Size3 size;
    bool ofBackground;
    std::uint32_t* bits;
    std::uint32_t* starts;

    HOST_DEVICE void operator()(const Place& word, Index i) const {
        const int x = 32 * word[0];
        const std::uint8_t* first = mask + linearIndex(size, {x, word[1], word[2]});
        const auto count = static_cast<int>(std::min(Index{32}, size[0] - x));
        std::uint32_t own = 0;
        int bit = 0;
        for (std::uint64_t eight = 0; bit + 8 <= count; bit += 8) {
            std::memcpy(&eight, first + bit, 8);
            own |= static_cast<std::uint32_t>(eight * 0x0102040810204080U >> 56) << bit;
        }
        for (; bit < count; ++bit) {
            own |= std::uint32_t{first[bit]} << bit;
        }
        own = ofBackground ? ~own & ~0U >> (32 - count) : own;
        const bool continues = x > 0 && (first[-1] != 0) != ofBackground;
        bits[i] = own;
        starts[i] = own & ~(own << 1 | (continues ? 1U : 0U));
    }
};

struct PlantRuns {
    std::uint32_t* parents;

    HOST_DEVICE void operator()(Index i) const { parents[i] = static_cast<std::uint32_t>(i); }
};

/// A root is the first run of its piece.
struct JoinRuns {
    Size3 words;
    const std::uint32_t* bits;
    Ranks runs;
    bool isFull;
    std::uint32_t* parents;

    /// Each bit of `contacts` touches the voxel that lies `shift` from it in the other word.
    HOST_DEVICE void uniteAt(std::uint32_t contacts, Index own, Index other, int shift) const {
        for (contacts &= ~(contacts << 1); contacts != 0; contacts &= contacts - 1) {
            const int bit = lowestBit(contacts);
            shared::unite(parents, runs.numberAt(32 * own + bit),
                          runs.numberAt(32 * other + bit + shift));
        }
    }

    HOST_DEVICE void joinWith(const Place& word, Index i, int y, int z) const {
        if (word[1] + y < 0 || word[1] + y >= words[1] || word[2] + z < 0) {
            return;
        }
        const Index other = i + (z * words[1] + y) * words[0];
        uniteAt(bits[i] & bits[other], i, other, 0);
        if (isFull) {
            const std::uint32_t lone = bits[i] & ~bits[other];
            const std::uint32_t before = word[0] > 0 ? bits[other - 1] : 0;
            const std::uint32_t after = word[0] + 1 < words[0] ? bits[other + 1] : 0;
            uniteAt(lone & (bits[other] << 1 | before >> 31), i, other, -1);
            uniteAt(lone & (bits[other] >> 1 | after << 31), i, other, 1);
        }
    }

    HOST_DEVICE void operator()(const Place& word, Index i) const {
        if (bits[i] == 0) {
            return;
        }
        joinWith(word, i, -1, 0);
        for (int y = isFull ? -1 : 0; y <= (isFull ? 1 : 0); ++y) {
            joinWith(word, i, y, -1);
        }
    }
};

/// Run 0 stands for none.
struct MarkRoots {
    const std::uint32_t* parents;
    std::uint32_t* roots;

    HOST_DEVICE void operator()(Index run) const {
        if (run > 0 && parents[run] == run) {
            shared::setBit(roots, run);
        }
    }
};

struct NumberRuns {
    std::uint32_t* parents;
    Ranks roots;
    Label* labelOfRun;

    HOST_DEVICE void operator()(Index run) const {
        labelOfRun[run] = roots.numberAt(shared::rootOf(parents, static_cast<std::uint32_t>(run)));
    }
};

/// A thread writes `Width` voxels, so that a warp's stores are whole lines.
template <int Width>
struct PaintRuns {
    Size3 size;
    const std::uint32_t* bits;
    Ranks runs;
    const Label* labelOfRun;
    Label* labels;

    HOST_DEVICE void operator()(const Place& part, Index /*unused*/) const {
        const int x = Width * part[0];
        const Index row = part[2] * size[1] + part[1];
        const Index word = row * ((size[0] + 31) >> 5) + (x >> 5);
        const std::uint32_t own = bits[word] >> (x & 31);
        const std::uint32_t starts = runs.words[word] >> (x & 31) >> 1;
        std::uint32_t run = own != 0 ? runs.numberAt(32 * word + (x & 31)) : 0;
        Pack<Label, Width> values{};
        for (int bit = 0; bit < Width && own != 0; ++bit) {
            values.values[bit] = labelOfRun[run] * (own >> bit & 1);
            run += starts >> bit & 1;
        }
        Label* first = labels + row * size[0] + x;
        if (Width == 4 && size[0] % Width == 0) {
            *reinterpret_cast<Pack<Label, Width>*>(first) = values;
            return;
        }
        const auto count = static_cast<int>(std::min(Index{Width}, size[0] - x));
        for (int bit = 0; bit < Width; ++bit) {
            if (bit < count) {
                first[bit] = values.values[bit];
            }
        }
    }
};

template <int Width>
void paintRuns(const Device& device, const PaintRuns<Width>& element) {
    const Size3& size = element.size;
    forEachVoxel(device, findingPieces, {divideRoundingUp(size[0], Width), size[1], size[2]},
                 element, Width);
}

} // namespace

void checkCanLabel(const Size3& size) {
    if (voxelCount(size) >= std::numeric_limits<Label>::max()) {
        throw Error("Connected components need an image of fewer than 2^32 voxels. Crop it first.");
    }
}

Label labelComponents(const Device& device, const std::uint8_t* mask, const Size3& size,
                      Connectivity connectivity, bool ofBackground, Label* labels) {
    checkCanLabel(size);
    if (!device.isCuda()) {
        return labelComponentsOnCpu(device, mask, size, connectivity, ofBackground, labels);
    }
    const Size3 words{divideRoundingUp(size[0], 32), size[1], size[2]};
    const Buffer packed = device.allocate<std::uint32_t>(voxelCount(words));
    const Buffer starts = device.allocate<std::uint32_t>(voxelCount(words));
    auto* bits = packed.data<std::uint32_t>();
    forEachVoxel(device.share(0, 0.1), findingPieces, words,
                 PackRuns{mask, size, ofBackground, bits, starts.data<std::uint32_t>()}, 32);
    const RankedBits runs(device.share(0.1, 0.1), starts);

    const Index nodes = Index{runs.count()} + 1;
    const Buffer forest = device.allocate<std::uint32_t>(nodes);
    auto* parents = forest.data<std::uint32_t>();
    forEach(device.share(0.1, 0.1), findingPieces, nodes, PlantRuns{parents});
    forEachVoxel(device.share(0.1, 0.5), findingPieces, words,
                 JoinRuns{words, bits, runs.ranks(), connectivity == Connectivity::Full, parents},
                 32);

    const Device between = device.share(0.5, 0.5);
    const Buffer marks = RankedBits::clearedWords(device, nodes);
    forEach(between, findingPieces, nodes, MarkRoots{parents, marks.data<std::uint32_t>()});
    const RankedBits roots(between, marks);
    const Buffer numbers = device.allocate<Label>(nodes);
    forEach(between, findingPieces, nodes,
            NumberRuns{parents, roots.ranks(), numbers.data<Label>()});
    paintRuns<4>(device, {size, bits, runs.ranks(), numbers.data<Label>(), labels});
    return roots.count();
}

} // namespace voxcaliper::kernels
