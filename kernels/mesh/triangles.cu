#include "kernels/mesh/net.cuh"

#include "kernels/runtime/ranked_bits.h"

// The polygon around each voxel corner becomes a fan. Each of its edges that does not touch the
// fan's hub gives one triangle.
namespace voxcaliper::kernels::net {

namespace {

struct Fans {
    const Link* links;

    /// The lowest face of the polygon, but if it can be, one with no pinched edge there: a diagonal
    /// from such a face could lie against that of the next polygon.
    HOST_DEVICE std::uint32_t hubOf(std::uint32_t start, int edge) const {
        constexpr std::uint32_t pinched = 1U << 31;
        Link link = links[4 * start + edge];
        std::uint32_t best = UINT32_MAX;
        for (bool isLast = false; !isLast;) {
            const std::uint32_t face = link.face();
            const Link next = links[4 * face + link.onward()];
            const std::uint32_t key = face | (link.isPinched() || next.isPinched() ? pinched : 0);
            best = key < best ? key : best;
            isLast = face == start;
            link = next;
        }
        return best & ~pinched;
    }
};

/// Each face has a byte, with a bit for each of its edges.
struct MarkTriangles {
    Fans fans;
    std::uint8_t* marks;

    HOST_DEVICE void operator()(Index i) const {
        const auto face = static_cast<std::uint32_t>(i);
        int bits = 0;
        for (int edge = 0; edge < 4; ++edge) {
            const std::uint32_t hub = fans.hubOf(face, edge);
            bits |= hub != face && hub != fans.links[4 * face + edge].face() ? 1 << edge : 0;
        }
        marks[i] = static_cast<std::uint8_t>(bits);
    }
};

struct WriteTriangles {
    Fans fans;
    const std::uint8_t* marks;
    Ranks ranks;
    Triangle* triangles;

    HOST_DEVICE void operator()(Index i) const {
        const auto face = static_cast<std::uint32_t>(i);
        for (std::uint32_t bits = marks[i]; bits != 0; bits &= bits - 1) {
            const int edge = lowestBit(bits);
            triangles[ranks.numberAt(8 * i + edge) - 1] = {fans.hubOf(face, edge), face,
                                                           fans.links[4 * face + edge].face()};
        }
    }
};

} // namespace

Buffer trianglesOf(const Device& device, const Net& net) {
    const Fans fans{net.links.data<Link>()};
    const Buffer marks = RankedBits::clearedWords(device, 8 * net.count);
    forEach(device.share(0, 0.6), meshing, net.count,
            MarkTriangles{fans, marks.data<std::uint8_t>()}, 32);
    const RankedBits marked(device, marks);
    Buffer triangles = device.allocate<Triangle>(marked.count());
    forEach(device.share(0.6, 1), meshing, net.count,
            WriteTriangles{fans, marks.data<std::uint8_t>(), marked.ranks(),
                           triangles.data<Triangle>()},
            32);
    return triangles;
}

} // namespace voxcaliper::kernels::net
