#include "kernels/distance/banded_envelope.h"
#include "kernels/distance/ranged_sweep.cuh"
#include "kernels/runtime/mask_bits.h"

namespace voxcaliper::kernels::distance {

namespace {

constexpr int sweepThreads = 512;
#if __CUDA_ARCH__ == 750
constexpr int mostSweepBlocks = 2; // Its multiprocessors hold 1,024 threads.
#else
constexpr int mostSweepBlocks = 3;
#endif

/// Gives each lane one of up to 32 words of a row, from `firstWord` on.
__device__ std::uint32_t wordOfLane(const std::uint8_t* row, int width, int firstWord, int lane,
                                    bool sitesAreSet) {
    if ((std::bit_cast<std::uintptr_t>(row) | width) % 16 == 0) {
        const int x = (firstWord + lane) * wordBits;
        const int count = min(width - x, wordBits);
        return count <= 0
                   ? 0
                   : bitsOfBytes(row + x, count) ^ (sitesAreSet ? 0 : ~0U >> (wordBits - count));
    }
    constexpr int loadsInFlight = 8;
    std::uint32_t mine = 0;
    for (int word = 0; word < warpLanes && (firstWord + word) * wordBits < width;
         word += loadsInFlight) {
        bool isSite[loadsInFlight];
#pragma unroll
        for (int i = 0; i < loadsInFlight; ++i) {
            const int x = (firstWord + word + i) * wordBits + lane;
            isSite[i] = x < width && (row[x] != 0) == sitesAreSet;
        }
#pragma unroll
        for (int i = 0; i < loadsInFlight; ++i) {
            const std::uint32_t sites = __ballot_sync(wholeWarp, static_cast<int>(isSite[i]));
            mine = lane == word + i ? sites : mine;
        }
    }
    return mine;
}

/// The x pass, one warp to a row and one lane to a word.
__global__ void packRowsKernel(const std::uint8_t* mask, int width, Index rows, bool sitesAreSet,
                               RowWord* allWords) {
    const Index row = threadIndex() / warpLanes;
    if (row >= rows) {
        return;
    }
    const auto lane = static_cast<int>(threadIdx.x % warpLanes);
    const int wordCount = (width + wordBits - 1) / wordBits;
    RowWord* words = allWords + row * wordCount;

    int before = -farAway;
    RowWord mine{};
    int word = lane;
    for (;; word += warpLanes) {
        mine.sites = wordOfLane(mask + row * width, width, word - lane, lane, sitesAreSet);
        mine.mirrored = __brev(mine.sites);
        const std::uint32_t occupied = __ballot_sync(wholeWarp, static_cast<int>(mine.sites != 0));
        const int last = word * wordBits + highestBit(mine.sites);
        const std::uint32_t earlier = occupied & ((1U << lane) - 1);
        const int nearby = __shfl_sync(wholeWarp, last, highestBit(earlier | 1U));
        mine.before = earlier != 0 ? nearby : before;
        if (word - lane + warpLanes >= wordCount) {
            break;
        }
        words[word] = mine;
        before = occupied != 0 ? __shfl_sync(wholeWarp, last, highestBit(occupied)) : before;
    }
    int after = farAway;
    for (;; mine = words[word -= warpLanes]) {
        const std::uint32_t occupied = __ballot_sync(wholeWarp, static_cast<int>(mine.sites != 0));
        const int first = word * wordBits + lowestBit(mine.sites | 1U << 31);
        const std::uint32_t later = occupied & ~1U << lane;
        const int nearby = __shfl_sync(wholeWarp, first, lowestBit(later | 1U << 31));
        mine.after = later != 0 ? nearby : after;
        if (word < wordCount) {
            words[word] = mine;
        }
        if (word == lane) {
            break;
        }
        after = occupied != 0 ? __shfl_sync(wholeWarp, first, lowestBit(occupied)) : after;
    }
}

/// One line of a block's tile. Lines are interleaved in shared memory, so a lane keeps to its own
/// banks wherever it reads. A line too long to stage works its heights out anew on each read.
template <class Key, class Source, bool Staged>
struct TileLine {
    Source source;
    Key weight;
    Index firstRow;
    Index column;
    Key* heights;
    std::uint32_t* keptWords;
    int lanes;

    HOST_DEVICE Key heightFromSource(int at) const {
        const Key key = source(firstRow + at, column);
        return key == noSite<Key> ? key : heightOf(key, weight, at);
    }
    HOST_DEVICE Key& height(int at) const {
        const int offset = at * lanes;
        return heights[offset];
    }
    HOST_DEVICE Parabola<Key> parabola(int at) const {
        return {at, Staged ? height(at) : heightFromSource(at)};
    }
    HOST_DEVICE std::uint32_t& kept(int band) const {
        const int offset = band * lanes;
        return keptWords[offset];
    }

    /// Reads a band and returns the bits of its positions that have a site.
    __device__ std::uint32_t load(int band, int length) const {
        std::uint32_t candidates = 0;
        const auto loadOne = [&](int i) {
            const Key value = heightFromSource(band * bandLength + i);
            candidates |= value != noSite<Key> ? 1U << i : 0U;
            if constexpr (Staged) {
                height(band * bandLength + i) = value;
            }
        };
        if (const int count = length - band * bandLength; count >= bandLength) {
#pragma unroll 16
            for (int i = 0; i < bandLength; ++i) {
                loadOne(i);
            }
        } else {
#pragma unroll 4
            for (int i = 0; i < count; ++i) {
                loadOne(i);
            }
        }
        return candidates;
    }
};

/// The y or z pass for any length, key and owners. Threads run across neighbouring lines in x, so
/// every global access coalesces without a transpose, and across a line's bands in y.
template <class Key, class Source, class Sink, bool Staged>
__global__ void __launch_bounds__(sweepThreads, sizeof(Key) == 4 ? mostSweepBlocks : 2)
    sweepKernel(unsigned firstBlock, const Pass<Key, Source, Sink> pass, unsigned tilesPerGroup) {
    const int length = pass.lines.length;
    const int bands = (length + bandLength - 1) / bandLength;
    const auto lanes = static_cast<int>(blockDim.x);
    const auto bandStep = static_cast<int>(blockDim.y);
    const unsigned block = firstBlock + blockIdx.x;
    const Index group = block / tilesPerGroup;
    const Index column = Index{block % tilesPerGroup} * lanes + threadIdx.x;
    // Lanes past the last column get no band, but still meet the barriers.
    const int firstBand = column < pass.lines.columns ? static_cast<int>(threadIdx.y) : bands;

    Key* heights = sharedMemory<Key>();
    auto* kept = reinterpret_cast<std::uint32_t*>(heights + (Staged ? length * lanes : 0));
    const TileLine<Key, Source, Staged> line{pass.source, pass.weight,           group * length,
                                             column,      heights + threadIdx.x, kept + threadIdx.x,
                                             lanes};

    for (int band = firstBand; band < bands; band += bandStep) {
        line.kept(band) = envelopeOfBand(line, band, line.load(band, length));
    }
    for (int span = 1; span < bands; span *= 2) {
        __syncthreads();
        for (int first = firstBand * 2 * span; first + span < bands; first += bandStep * 2 * span) {
            mergeBands(line, first, first + span, min(bands, first + 2 * span));
        }
    }
    __syncthreads();
    for (int band = firstBand; band < bands; band += bandStep) {
        const int begin = band * bandLength;
        Index voxel = pass.lines.voxel(group, begin, column);
        readEnvelope(line, bands, pass.weight, begin, min(length, begin + bandLength),
                     [&](int /*position*/, Key key, int owner) {
                         pass.put(voxel, key);
                         if (pass.owners != nullptr) {
                             pass.owners[voxel] = static_cast<std::uint16_t>(owner);
                         }
                         voxel += pass.lines.columns;
                     });
    }
}

/// As many lines to a block as its threads and shared memory allow; 0 when not even one fits.
int linesPerBlock(const Lines& lines, Index bytesPerLine, Index sharedBytes) {
    constexpr Index fewestThreads = 128;
    const Index bands = divideRoundingUp(lines.length, bandLength);
    int lanes = warpLanes;
    while (lanes * bands < fewestThreads) {
        lanes *= 2;
    }
    while (lanes > 0 && (lanes * bytesPerLine > sharedBytes || lanes >= 2 * lines.columns)) {
        lanes /= 2;
    }
    return lanes;
}

struct CudaLoops {
    template <class Key, class Source, class Sink>
    static void sweep(const Device& device, const Pass<Key, Source, Sink>& pass) {
        if (ranged::sweep(device, pass)) {
            return;
        }
        // Several blocks to a multiprocessor let one's loads hide another's merging.
        constexpr Index preferredSharedBytes = 72 << 10;
        const Index sharedBytes =
            std::min(preferredSharedBytes, device.cudaContext().sharedMemoryBytes());
        const Index bands = divideRoundingUp(pass.lines.length, bandLength);
        const Index keptBytes = bands * Index{sizeof(std::uint32_t)};
        const Index stagedBytes = keptBytes + pass.lines.length * Index{sizeof(Key)};

        const bool staged = stagedBytes <= sharedBytes;
        const Index bytesPerLine = staged ? stagedBytes : keptBytes;
        const int lanes = std::max(1, linesPerBlock(pass.lines, bytesPerLine, sharedBytes));
        const Index tilesPerGroup = divideRoundingUp(pass.lines.columns, lanes);
        const dim3 threads(lanes, std::min<Index>(bands, sweepThreads / lanes));
        launchInParts(device, "measuring distances",
                      {tilesPerGroup * pass.lines.groups, threads, lanes * bytesPerLine},
                      Index{staged ? 1 : 4} * lanes * pass.lines.length,
                      staged ? sweepKernel<Key, Source, Sink, true>
                             : sweepKernel<Key, Source, Sink, false>,
                      pass, static_cast<unsigned>(tilesPerGroup));
    }

    static void trace(const Device& device, Index count, const TraceNearest& traceNearest) {
        forEach(device, "tracing nearest voxels", count, traceNearest);
    }
};

} // namespace

void packOnCuda(const Device& device, const Packing& packing) {
    launch(device, "finding sites along rows",
           {divideRoundingUp(packing.rows * warpLanes, blockThreads)}, packRowsKernel, packing.mask,
           packing.width, packing.rows, packing.sitesAreSet, packing.words);
}

void transformOnCuda(const Device& device, const Transform& transform) {
    runPasses<CudaLoops>(device, transform);
}

} // namespace voxcaliper::kernels::distance
