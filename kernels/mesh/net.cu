#include "kernels/mesh/net.cuh"

#include "kernels/runtime/any_pixel.h"
#include "kernels/runtime/atomic.cuh"

#include "kernels/runtime/ranked_bits.h"
#include "kernels/runtime/voxel_loops.cuh"

namespace voxcaliper::kernels::net {

namespace {

struct Lattice {
    Place size;

    HOST_DEVICE Place placeAt(std::uint32_t voxel) const {
        const std::uint32_t row = voxel / size[0];
        return {static_cast<int>(voxel - row * size[0]), static_cast<int>(row % size[1]),
                static_cast<int>(row / size[1])};
    }
    HOST_DEVICE Index step(int way) const {
        return signOf(way) * (way < 2 ? Index{1} : way < 4 ? size[0] : Index{size[0]} * size[1]);
    }
    HOST_DEVICE bool endsAt(const Place& place, int way) const {
        const int at = way < 2 ? place[0] : way < 4 ? place[1] : place[2];
        return at == ((way & 1) != 0 ? 0 : (way < 2 ? size[0] : way < 4 ? size[1] : size[2]) - 1);
    }
};

template <class T>
struct MarkOuter {
    const T* values;
    Lattice lattice;
    std::uint32_t* words;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        const T own = values[i];
        if (own == 0) {
            return;
        }
        bool isOuter = false;
        unrolled<6>([&](auto way) {
            isOuter = isOuter || lattice.endsAt(place, way) || values[i + lattice.step(way)] != own;
        });
        if (isOuter) {
            shared::setBit(words, i);
        }
    }
};

struct ListOuter {
    Ranks ranks;
    std::uint32_t* voxels;

    HOST_DEVICE void operator()(Index word) const {
        ranks.inWord(word, [&](Index bit, std::uint32_t before) {
            voxels[before] = static_cast<std::uint32_t>(bit);
        });
    }
};

/// The voxels that have faces. Each has a byte, with a bit for each way.
struct Outer {
    Lattice lattice;
    Ranks ranks;
    const std::uint32_t* voxels;
    std::uint8_t* ways;
    Label* labels;

    /// -1 for a voxel that has no face.
    HOST_DEVICE Index find(Index voxel) const {
        const bool isListed = (ranks.words[voxel >> 5] >> (voxel & 31) & 1) != 0;
        return isListed ? Index{ranks.numberAt(voxel)} - 1 : -1;
    }
    HOST_DEVICE bool has(Index outer, int way) const {
        return outer >= 0 && (ways[outer] >> way & 1) != 0;
    }
};

struct DescribeOuter {
    Pixels pixels;
    Outer outer;
    int* isRefused;

    HOST_DEVICE void operator()(Index i) const {
        const std::uint32_t voxel = outer.voxels[i];
        const Place place = outer.lattice.placeAt(voxel);
        const double own = valueAt(pixels, voxel);
        int ways = 0;
        unrolled<6>([&](auto way) {
            if (outer.lattice.endsAt(place, way) ||
                valueAt(pixels, voxel + outer.lattice.step(way)) != own) {
                ways |= 1 << way;
            }
        });
        outer.ways[i] = static_cast<std::uint8_t>(ways);
        const bool isLabel = own > 0 && own <= UINT32_MAX && own == std::floor(own);
        outer.labels[i] = isLabel ? static_cast<Label>(own) : 0;
        if (!isLabel) {
            shared::store(*isRefused, 1);
        }
    }
};

HOST_DEVICE int wayOver(int way, int edge) {
    return 2 * ((way / 2 + ((edge & 1) == (way & 1) ? 1 : 2)) % 3) + edge / 2;
}

HOST_DEVICE int edgeTowards(int way, int towards) {
    const bool isNextAxis = towards / 2 == (way / 2 + 1) % 3;
    return (isNextAxis == ((way & 1) == 0) ? 0 : 1) + 2 * (towards & 1);
}

struct LinkFaces {
    Outer outer;
    Ranks faceRanks;
    Face* faces;
    Links* links;
    Label* labels;

    HOST_DEVICE Link linkTo(Index other, int way, int back, bool isRim, bool isPinched) const {
        return {(faceRanks.numberAt(8 * other + way) - 1) << 4 | (isRim ? 8U : 0U) |
                (isPinched ? 4U : 0U) | static_cast<unsigned>(edgeTowards(way, back))};
    }

    /// The surface turns down around the voxel, goes straight on, or turns up.
    HOST_DEVICE Link linkOver(Index i, const Place& place, int way, int aside) const {
        const Lattice& lattice = outer.lattice;
        const Index beside = outer.voxels[i] + lattice.step(aside);
        const Index diagonal = beside + lattice.step(way);
        if (outer.has(i, aside)) {
            const bool isRim = lattice.endsAt(place, way) || lattice.endsAt(place, aside);
            const Index other = isRim ? -1 : outer.find(diagonal);
            return linkTo(i, aside, way, isRim,
                          other >= 0 && outer.labels[other] == outer.labels[i]);
        }
        if (const Index other = outer.find(beside); outer.has(other, way)) {
            return linkTo(other, way, aside ^ 1, false, false);
        }
        return linkTo(outer.find(diagonal), aside ^ 1, way ^ 1, false, false);
    }

    HOST_DEVICE void operator()(Index i) const {
        const Place place = outer.lattice.placeAt(outer.voxels[i]);
        for (std::uint32_t ways = outer.ways[i]; ways != 0; ways &= ways - 1) {
            const int way = lowestBit(ways);
            const std::uint32_t face = faceRanks.numberAt(8 * i + way) - 1;
            Face own{{static_cast<std::uint16_t>(place[0]), static_cast<std::uint16_t>(place[1]),
                      static_cast<std::uint16_t>(place[2])},
                     static_cast<std::uint8_t>(way)};
            own.isCap = outer.lattice.endsAt(place, way) ? 1 : 0;
            own.isThin = outer.has(i, way ^ 1) ? 1 : 0;
            Links around{};
            unrolled<4>([&](auto edge) {
                around.values[edge] = linkOver(i, place, way, wayOver(way, edge));
            });
            faces[face] = own;
            links[face] = around;
            labels[face] = outer.labels[i];
        }
    }
};

} // namespace

std::optional<Net> netOf(const Device& device, const Pixels& labels, const Size3& size,
                         Index most) {
    checkCanLabel(size);
    const Lattice lattice{placeOf(size)};
    const Buffer words = RankedBits::clearedWords(device, labels.count);
    visitPixels(labels, [&]<class T>(const T* values) {
        forEachVoxel(device.share(0, 0.5), meshing, size,
                     MarkOuter<T>{values, lattice, words.data<std::uint32_t>()});
    });
    const RankedBits marked(device, words);
    const Index count = marked.count();
    if (count > most || count == 0) {
        return count == 0 ? std::optional(Net{.size = size}) : std::nullopt;
    }
    const Device rest = device.share(0.5, 0.5);
    const Buffer voxels = device.allocate<std::uint32_t>(count);
    const Buffer ways = RankedBits::clearedWords(device, 8 * count);
    const Buffer outerLabels = device.allocate<Label>(count);
    const Buffer refusal = device.zeroedBytes(sizeof(int));
    const Outer outer{lattice, marked.ranks(), voxels.data<std::uint32_t>(),
                      ways.data<std::uint8_t>(), outerLabels.data<Label>()};
    forEach(rest, meshing, words.bytes() / 4,
            ListOuter{marked.ranks(), voxels.data<std::uint32_t>()});
    forEach(rest, meshing, count, DescribeOuter{labels, outer, refusal.data<int>()}, 8);
    const RankedBits faces(device, ways);
    Net net{faces.count(), size};
    if (device.download<int>(refusal).front() != 0) {
        throw NotLabels();
    }
    if (net.count > most) {
        return std::nullopt;
    }
    net.faces = device.allocate<Face>(net.count);
    net.links = device.allocate<Links>(net.count);
    net.labels = device.allocate<Label>(net.count);
    net.numbers = device.allocate<Label>(net.count);
    forEach(device.share(0.5, 0.9), meshing, count,
            LinkFaces{outer, faces.ranks(), net.faces.data<Face>(), net.links.data<Links>(),
                      net.labels.data<Label>()},
            64);
    net.values =
        compactLabels(device.share(0.9, 1), {net.labels.data(), PixelType::UInt32, net.count},
                      {net.count, 1, 1}, net.numbers.data<Label>());
    return net;
}

} // namespace voxcaliper::kernels::net
