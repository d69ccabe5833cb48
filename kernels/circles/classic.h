#pragma once

#include "kernels/circles/votes.h"
#include "kernels/runtime/bits.h"

/// The gradient Hough transform as OpenCV runs it on CUDA. Unlike there, the minimum distance is in
/// pixels, no list or histogram has a capacity, and the order is fixed.
namespace voxcaliper::kernels::hough {

enum Strength : std::uint8_t { Flat, Weak, Strong };

struct CannyEdge {
    int x;
    int y;
    int dx;
    int dy;
};

/// Canny's candidates, which are also marked in `strengths`.
struct FindCandidate {
    const std::uint8_t* pixels;
    int width;
    int height;
    int level;
    std::uint8_t* strengths;

    static HOST_DEVICE CannyEdge sobel(const std::uint8_t* at, Index left, Index right, Index up,
                                       Index down) {
        const int falling = at[down + right] - at[up + left];
        const int rising = at[up + right] - at[down + left];
        return {0, 0, falling + rising + 2 * (at[right] - at[left]),
                falling - rising + 2 * (at[down] - at[up])};
    }

    /// With the border repeated outwards.
    HOST_DEVICE int magnitudeAt(int x, int y) const {
        const CannyEdge g =
            sobel(pixels + Index{y} * width + x, x > 0 ? -1 : 0, x + 1 < width ? 1 : 0,
                  y > 0 ? -width : 0, y + 1 < height ? width : 0);
        return std::abs(g.dx) + std::abs(g.dy);
    }

    HOST_DEVICE bool mayHold(Index pixel) const {
        const CannyEdge g = sobel(pixels + pixel, -1, 1, -width, width);
        return std::abs(g.dx) + std::abs(g.dy) > std::max(level / 2, 1);
    }

    HOST_DEVICE bool find(const Place& place, Index pixel, CannyEdge& edge) const {
        edge = sobel(pixels + pixel, -1, 1, -width, width);
        edge.x = place[0];
        edge.y = place[1];
        const int across = std::abs(edge.dx);
        const int down = std::abs(edge.dy);
        const int magnitude = across + down;
        // Exactly the tests against 22.5 degrees, whose tangent is the root of 2, less 1.
        const bool isLevel = magnitude * magnitude < 2 * across * across;
        const bool isUpright = magnitude * magnitude < 2 * down * down;
        const int stepX = isUpright ? 0 : (isLevel || (edge.dx < 0) == (edge.dy < 0) ? 1 : -1);
        const int stepY = isLevel ? 0 : 1;
        if (magnitude <= magnitudeAt(edge.x - stepX, edge.y - stepY) ||
            magnitude < magnitudeAt(edge.x + stepX, edge.y + stepY)) {
            return false;
        }
        strengths[pixel] = magnitude > level ? Strong : Weak;
        return true;
    }
};

struct CannyEdges {
    const CannyEdge* candidates;
    Index count;
    int width;
    int height;
    std::uint8_t* strengths;

    HOST_DEVICE Index pixelOf(Index i) const {
        return Index{candidates[i].y} * width + candidates[i].x;
    }
};

/// Two rays for each candidate, empty unless it is an edge.
struct RayOfCannyEdge {
    CannyEdges edges;
    ClassicSearch search;

    HOST_DEVICE Ray operator()(Index i) const {
        const CannyEdge edge = edges.candidates[i / 2];
        const float length = std::sqrt(static_cast<float>(edge.dx * edge.dx + edge.dy * edge.dy));
        const bool isEdge = edges.strengths[edges.pixelOf(i / 2)] == Strong;
        Ray ray{.count = isEdge ? search.maxRadius - search.minRadius + 1 : 0};
        for (int axis = 0; axis < 2; ++axis) {
            const auto slope = static_cast<float>(axis == 0 ? edge.dx : edge.dy);
            const auto position = static_cast<float>(axis == 0 ? edge.x : edge.y);
            ray.step[axis] =
                (i % 2 == 0 ? 1 : -1) * nearestInt(cellScale * slope / (search.cellSize * length));
            ray.start[axis] = nearestInt(cellScale * position / search.cellSize) +
                              search.minRadius * ray.step[axis];
        }
        return ray;
    }
};

struct Peak {
    int y;
    int x;
    std::uint32_t votes;

    auto operator<=>(const Peak&) const = default;
};

struct FindPeak {
    VoteGrid grid;
    std::uint32_t minVotes;

    HOST_DEVICE bool mayHold(Index cell) const { return grid.votes[cell] > minVotes; }

    HOST_DEVICE bool find(const Place& place, Index cell, Peak& peak) const {
        const std::uint32_t* at = grid.votes + cell;
        const int width = grid.size[0];
        peak = {place[1], place[0], *at};
        return (peak.x == 0 || *at > at[-1]) && (peak.y == 0 || *at > at[-width]) &&
               (peak.x + 1 == width || *at >= at[1]) &&
               (peak.y + 1 == grid.size[1] || *at >= at[width]);
    }
};

/// Sets a bit for each edge, in rows of whole words.
struct PackEdges {
    CannyEdges edges;
    int rowWords;
    std::uint32_t* words;

    HOST_DEVICE void operator()(Index i) const {
        if (const CannyEdge edge = edges.candidates[i];
            edges.strengths[edges.pixelOf(i)] == Strong) {
            addAtomically(words + Index{edge.y} * rowWords + edge.x / 32, 1U << edge.x % 32);
        }
    }
};

struct Ring {
    int centre;
    int radius;
    std::uint32_t count;

    auto operator<=>(const Ring&) const = default;
};

/// Counts the edges by their distance from a centre, looking only within the largest radius.
struct FindRings {
    struct Scratch {};

    /// As discs: x, y and a radius that is not used.
    const float* centres;
    int firstCentre;
    const std::uint32_t* words;
    int rowWords;
    int height;
    ClassicSearch search;
    /// For each centre, with a zero before and after.
    std::uint32_t* histograms;
    Sink<Ring> sink;

    HOST_DEVICE int bins() const { return search.maxRadius - search.minRadius + 3; }

    template <class Team>
    HOST_DEVICE void operator()(Index i, Team team, Scratch& /*unused*/) const {
        const float x = centres[3 * (firstCentre + i)];
        const float y = centres[3 * (firstCentre + i) + 1];
        const auto low = static_cast<float>(search.minRadius);
        const auto high = static_cast<float>(search.maxRadius);
        std::uint32_t* counts = histograms + i * bins() + 1;
        const int top = std::max(0, static_cast<int>(y - high));
        const int firstWord = std::max(0, static_cast<int>(x - high)) / 32;
        const int lastWord = std::min(rowWords - 1, static_cast<int>(x + high + 1) / 32);
        team.each(std::min(height, static_cast<int>(y + high + 2)) - top, [&](int row) {
            const float dy = static_cast<float>(top + row) - y;
            for (int word = firstWord; word <= lastWord; ++word) {
                for (std::uint32_t bits = words[Index{top + row} * rowWords + word]; bits != 0;
                     bits &= bits - 1) {
                    const float dx = static_cast<float>(32 * word + lowestBit(bits)) - x;
                    if (const float distance = std::sqrt(dx * dx + dy * dy);
                        distance >= low && distance <= high) {
                        team.count(counts + nearestInt(distance - low));
                    }
                }
            }
        });
        team.each(bins() - 2, [&](int bin) {
            const Ring ring{firstCentre + static_cast<int>(i), search.minRadius + bin, counts[bin]};
            if (Index{ring.count} >= search.minVotes && ring.count > counts[bin - 1] &&
                ring.count >= counts[bin + 1]) {
                sink.add(&ring);
            }
        });
    }
};

struct MapClassic {
    CannyEdges edges;
    VoteGrid grid;
    float cellSize;
    CircleMaps maps;

    HOST_DEVICE void operator()(Index i) const {
        if (maps.edges != nullptr) {
            maps.edges[i] = edges.strengths[i] == Strong ? 1 : 0;
        }
        if (maps.votes != nullptr) {
            const auto cellOf = [&](Index position, int axis) {
                return std::min(static_cast<int>(static_cast<float>(position) / cellSize),
                                grid.size[axis] - 1);
            };
            const Place cell{cellOf(i % edges.width, 0), cellOf(i / edges.width, 1), 0};
            maps.votes[i] = static_cast<float>(grid.votes[grid.indexOf(cell)]);
        }
    }
};

/// The peaks that keep their distance, as discs in pixels, by falling votes and then by cell.
std::vector<float> spacedCentres(const Device& device, std::vector<Peak> peaks,
                                 const ClassicSearch& search);

std::vector<Circle> circlesOf(std::vector<Ring> rings, const std::vector<float>& centres);

template <class Loops>
std::vector<Ring> findRings(const Device& device, const CannyEdges& edges,
                            const std::vector<float>& centres, const ClassicSearch& search) {
    constexpr Index wordBytes = sizeof(std::uint32_t);
    const int rowWords = (edges.width + 31) / 32;
    const Buffer words = device.zeroedBytes(wordBytes * rowWords * edges.height);
    Loops::each(device.share(0, 0), edges.count,
                PackEdges{edges, rowWords, words.data<std::uint32_t>()});
    const Buffer uploaded = device.upload(centres);
    const Index count = std::ssize(centres) / 3;
    const auto fill = [&](Sink<Ring> sink) {
        FindRings finder{uploaded.data<float>(),
                         0,
                         words.data<std::uint32_t>(),
                         rowWords,
                         edges.height,
                         search,
                         nullptr,
                         sink};
        const Index batch = (Index{1} << 22) / finder.bins();
        for (Index first = 0; first < count; first += batch) {
            const Index number = std::min(batch, count - first);
            const Buffer histograms = device.zeroedBytes(wordBytes * number * finder.bins());
            finder.firstCentre = static_cast<int>(first);
            finder.histograms = histograms.data<std::uint32_t>();
            const auto share = [&](Index done) {
                return static_cast<double>(done) / static_cast<double>(count);
            };
            Loops::fit(device.share(share(first), share(first + number)), number, finder);
        }
    };
    return collect<Ring>(device, 4 * count, fill).onHost(device);
}

template <class Loops>
std::vector<Circle> classic(const Device& device, const std::uint8_t* pixels, const Size3& size,
                            const ClassicSearch& search, const CircleMaps& maps) {
    const Place place = placeOf(size);
    const Buffer strengths = device.zeroedBytes(voxelCount(size));
    const FindCandidate finder{pixels, place[0], place[1], search.edgeLevel,
                               strengths.data<std::uint8_t>()};
    const List<CannyEdge> candidates =
        collect<CannyEdge>(device, voxelCount(size) / 6, [&](auto sink) {
            Loops::scan(device.share(0, 0.2), place, 1, finder, sink);
        });
    const CannyEdges edges{candidates.data(), candidates.count, place[0], place[1],
                           finder.strengths};
    Loops::link(device.share(0.2, 0.3), edges);

    const auto cellsOver = [&](int length) {
        return static_cast<int>(std::ceil(static_cast<float>(length) / search.cellSize));
    };
    VoteGrid grid{nullptr, {cellsOver(place[0]), cellsOver(place[1]), 1}};
    const Buffer votes = device.allocate<std::uint32_t>(grid.cells());
    grid.votes = votes.data<std::uint32_t>();
    Loops::template vote<2>(device.share(0.3, 0.7), 2 * edges.count, RayOfCannyEdge{edges, search},
                            grid);
    const Device between = device.share(0.7, 0.7);
    if (maps.edges != nullptr || maps.votes != nullptr) {
        Loops::each(between, voxelCount(size), MapClassic{edges, grid, search.cellSize, maps});
    }
    const List<Peak> peaks = collect<Peak>(device, grid.cells() / 64, [&](auto sink) {
        Loops::scan(between, grid.size, 0, FindPeak{grid, static_cast<unsigned>(search.minVotes)},
                    sink);
    });
    const std::vector<float> centres = spacedCentres(between, peaks.onHost(device), search);
    return circlesOf(findRings<Loops>(device.share(0.7, 1), edges, centres, search), centres);
}

} // namespace voxcaliper::kernels::hough
