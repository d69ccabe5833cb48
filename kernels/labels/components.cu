#include "kernels/labels/components_cpu.h"
#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/error.h"
#include "kernels/runtime/mask_bits.h"
#include "kernels/runtime/ranked_bits.h"
#include "kernels/runtime/voxel_loops.cuh"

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
        const std::uint32_t own =
            bitsOfBytes(first, count) ^ (ofBackground ? ~0U >> (32 - count) : 0);
        const bool continues = x > 0 && (first[-1] != 0) != ofBackground;
        bits[i] = own;
        starts[i] = own & ~(own << 1 | (continues ? 1U : 0U));
    }
};

/// The runs of a mask as nodes of a forest. A root is the first run of its piece.
struct RunForest {
    Size3 words;
    const std::uint32_t* bits;
    Ranks numbers;
    std::uint32_t* parents;

    /// The voxels of a word that touch the row before.
    HOST_DEVICE std::uint32_t contactsAbove(const Place& word, Index i) const {
        return word[1] > 0 ? bits[i] & bits[i - words[0]] : 0;
    }

    /// The first contact of each run that starts in the word, to which the sum's carry runs.
    HOST_DEVICE std::uint32_t firstOf(std::uint32_t contacts, Index i) const {
        return ((bits[i] & ~contacts) + numbers.words[i]) & contacts;
    }
};

/// A run's first contact above becomes its parent, which makes most joins with no atomics.
struct PlantRuns {
    RunForest runs;

    HOST_DEVICE void operator()(const Place& word, Index i) const {
        const Ranks& numbers = runs.numbers;
        if (i == 0) {
            runs.parents[0] = 0;
        }
        numbers.inWord(i, [&](Index /*unused*/, std::uint32_t before) {
            runs.parents[before + 1] = before + 1;
        });
        for (std::uint32_t firsts = runs.firstOf(runs.contactsAbove(word, i), i); firsts != 0;
             firsts &= firsts - 1) {
            const Index bit = 32 * i + lowestBit(firsts);
            runs.parents[numbers.numberAt(bit)] = numbers.numberAt(bit - 32 * runs.words[0]);
        }
    }
};

struct ShortenChains {
    std::uint32_t* parents;

    HOST_DEVICE void operator()(Index run) const {
        shared::store(parents[run], shared::rootOf(parents, static_cast<std::uint32_t>(run)));
    }
};

/// Makes the other joins, less those that follow from their neighbours'.
struct JoinRuns {
    RunForest runs;
    bool isFull;

    /// Each bit of `contacts` touches the voxel that lies `shift` from it in the other word.
    HOST_DEVICE void uniteAt(std::uint32_t contacts, Index own, Index other, int shift) const {
        for (; contacts != 0; contacts &= contacts - 1) {
            const int bit = lowestBit(contacts);
            shared::unite(runs.parents, runs.numbers.numberAt(32 * own + bit),
                          runs.numbers.numberAt(32 * other + bit + shift));
        }
    }

    /// The first bit of each stretch.
    static HOST_DEVICE std::uint32_t startsOf(std::uint32_t bits) { return bits & ~(bits << 1); }

    /// Of those voxels of word `i` that are in `own`, with the voxels beside them in another row.
    HOST_DEVICE void joinAslant(const Place& word, Index i, std::uint32_t own, Index other) const {
        const std::uint32_t* bits = runs.bits;
        const std::uint32_t lone = own & ~bits[other];
        const std::uint32_t before = word[0] > 0 ? bits[other - 1] : 0;
        const std::uint32_t after = word[0] + 1 < runs.words[0] ? bits[other + 1] : 0;
        uniteAt(lone & ~(bits[i] << 1) & (bits[other] << 1 | before >> 31), i, other, -1);
        uniteAt(lone & ~(bits[i] >> 1) & (bits[other] >> 1 | after << 31), i, other, 1);
    }

    HOST_DEVICE void joinInSlice(const Place& word, Index i) const {
        const std::uint32_t contacts = runs.contactsAbove(word, i);
        const std::uint32_t goesOn = word[0] > 0 ? runs.contactsAbove(word, i - 1) >> 31 : 0;
        const Index above = i - runs.words[0];
        uniteAt(startsOf(contacts) & ~goesOn & ~runs.firstOf(contacts, i), i, above, 0);
        if (isFull) {
            joinAslant(word, i, runs.bits[i], above);
        }
    }

    HOST_DEVICE void joinSlices(const Place& word, Index i) const {
        const std::uint32_t* bits = runs.bits;
        const Index behind = i - runs.words[0] * runs.words[1];
        const std::uint32_t contacts = bits[i] & bits[behind];
        // A stretch of contacts is joined already if the row before has one of them too. The sum
        // carries past the end of every other stretch.
        const std::uint32_t fresh =
            contacts & ~(runs.contactsAbove(word, i) & runs.contactsAbove(word, behind));
        const std::uint64_t passed =
            (std::uint64_t{fresh} + startsOf(contacts)) & ~std::uint64_t{contacts};
        uniteAt(static_cast<std::uint32_t>(passed >> 1), i, behind, 0);
        if (!isFull) {
            return;
        }
        joinAslant(word, i, bits[i], behind);
        for (const int y : {-1, 1}) {
            if (word[1] + y >= 0 && word[1] + y < runs.words[1]) {
                const Index step = y * runs.words[0];
                const std::uint32_t own = bits[i] & ~bits[behind] & ~bits[i + step];
                uniteAt(startsOf(own & bits[behind + step]), i, behind + step, 0);
                joinAslant(word, i, own, behind + step);
            }
        }
    }

    HOST_DEVICE void operator()(const Place& word, Index i) const {
        if (runs.bits[i] != 0 && word[1] > 0) {
            joinInSlice(word, i);
        }
        if (runs.bits[i] != 0 && word[2] > 0) {
            joinSlices(word, i);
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
    const RunForest all{words, bits, runs.ranks(), parents};
    forEachVoxel(device.share(0.1, 0.1), findingPieces, words, PlantRuns{all}, 8);
    forEach(device.share(0.1, 0.1), findingPieces, nodes, ShortenChains{parents});
    forEachVoxel(device.share(0.1, 0.5), findingPieces, words,
                 JoinRuns{all, connectivity == Connectivity::Full}, 32);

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
