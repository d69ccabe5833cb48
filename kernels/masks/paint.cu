#include "kernels/masks/paint.h"

#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/bits.h"
#include "kernels/runtime/launch.cuh"

// Each crossing of an edge and a column flips a bit in its ring's own box. The pixels between a
// column's set bits are then painted, as the spans of runs are.
namespace voxcaliper::kernels {

namespace patches {
namespace {

constexpr const char* activity = "rasterising annotations";

struct Target {
    Label* labels;
    Size3 size;

    HOST_DEVICE void paint(Label label, Index top, Index rows) const {
        for (Index row = 0; row < rows; ++row) {
            shared::raise(labels[top + row * size[0]], label);
        }
    }
};

/// A ring's bits: for each of its columns, words that run down from row `top`.
struct Box {
    Label label;
    Index slice;
    int left;
    int top;
    int words;
    Index firstWord;
};

/// One of many lists that are numbered through.
template <class T>
struct Numbered {
    Index first;
    T value;
};

template <class T>
HOST_DEVICE const Numbered<T>& holderOf(const Numbered<T>* lists, Index count, Index number) {
    while (count > 1) {
        const Index half = count / 2;
        lists += lists[half].first <= number ? half : 0;
        count -= half;
    }
    return *lists;
}

struct BoxedEdge {
    PolygonEdge edge;
    Box box;
};

struct FlipCrossings {
    const Numbered<BoxedEdge>* edges;
    Index count;
    int height;
    std::uint32_t* bits;

    HOST_DEVICE void operator()(Index crossing) const {
        const Numbered<BoxedEdge>& own = holderOf(edges, count, crossing);
        const Box& box = own.value.box;
        const int x = own.value.edge.firstColumn + static_cast<int>(crossing - own.first);
        const int row = own.value.edge.rowAt(x, height) - box.top;
        shared::at(bits[box.firstWord + Index{x - box.left} * box.words + row / 32])
            .fetch_xor(1U << row % 32, shared::relaxed);
    }
};

struct PaintColumns {
    const Numbered<Box>* boxes;
    Index count;
    const std::uint32_t* bits;
    Target target;

    HOST_DEVICE void operator()(Index column) const {
        const Numbered<Box>& own = holderOf(boxes, count, column);
        const Box& box = own.value;
        const std::uint32_t* words = bits + box.firstWord + (column - own.first) * box.words;
        const Index x = box.left + column - own.first;
        int entered = -1;
        for (int i = 0; i < box.words; ++i) {
            for (std::uint32_t word = words[i]; word != 0; word &= word - 1) {
                const int row = box.top + 32 * i + lowestBit(word);
                if (entered >= 0) {
                    target.paint(box.label, linearIndex(target.size, {x, entered, box.slice}),
                                 row - entered);
                }
                entered = entered >= 0 ? -1 : row;
            }
        }
    }
};

struct Span {
    Index top;
    int rows;
    Label label;
};

struct PaintSpans {
    const Span* spans;
    Target target;

    HOST_DEVICE void operator()(Index i) const {
        target.paint(spans[i].label, spans[i].top, spans[i].rows);
    }
};

/// An element is every few columns of one star. Its edges need no list, so the host does nothing.
struct PaintStars {
    static constexpr int elementsEach = 16;

    StarBatch batch;
    Target target;

    /// The first pixel whose centre lies at or beyond a place.
    HOST_DEVICE int pixelFrom(const Star& star, int axis, float place) const {
        const float pixel = (star.centre[axis] + place + 0.5F) / batch.zoom[axis] - 0.5F;
        return static_cast<int>(
            std::min(std::max(std::ceil(pixel) - static_cast<float>(batch.origin[axis]), 0.0F),
                     static_cast<float>(target.size[axis])));
    }

    HOST_DEVICE void paintColumn(const Star& star, int column, Index top, Label label) const {
        const float x = (static_cast<float>(batch.origin[0] + column) + 0.5F) * batch.zoom[0] -
                        0.5F - star.centre[0];
        int rows[Star::rays];
        int count = 0;
        for (int i = 0, before = Star::rays - 1; i < Star::rays; before = i++) {
            if ((star.x[i] > x) != (star.x[before] > x)) {
                const float share = (x - star.x[i]) / (star.x[before] - star.x[i]);
                const int row =
                    pixelFrom(star, 1, star.y[i] + share * (star.y[before] - star.y[i]));
                int place = count++;
                for (; place > 0 && rows[place - 1] > row; --place) {
                    rows[place] = rows[place - 1];
                }
                rows[place] = row;
            }
        }
        for (int i = 1; i < count; i += 2) {
            target.paint(label, top + rows[i - 1] * target.size[0], rows[i] - rows[i - 1]);
        }
    }

    HOST_DEVICE void operator()(Index element) const {
        const Index rank = element / elementsEach;
        const Star& star = batch.stars[batch.order[rank]];
        const int end = pixelFrom(star, 0, star.high[0]);
        for (int x = pixelFrom(star, 0, star.low[0]) + static_cast<int>(element % elementsEach);
             x < end; x += elementsEach) {
            paintColumn(
                star, x,
                linearIndex(target.size, {x, 0, batch.slices[batch.order[rank]] - batch.origin[2]}),
                static_cast<Label>(batch.count - rank));
        }
    }
};

class RingBatch {
public:
    bool isFull() const { return words_ > Index{1} << 26; }

    void add(const Ring& ring, const Patch& patch, const Size3& size) {
        const auto [low, high] = extentOf({ring});
        const auto within = [&](double at, int axis) {
            return static_cast<int>(std::clamp(at, 0.0, static_cast<double>(size[axis])));
        };
        Box box{patch.label, patch.slice, within(low[0] - 1, 0), within(low[1] - 1, 1), 0, words_};
        box.words = (within(high[1] + 2, 1) - box.top) / 32 + 1;
        const int columns = within(high[0] + 2, 0) - box.left;
        for (std::size_t i = 0; i < ring.size(); ++i) {
            if (const PolygonEdge edge = edgeOf(ring, i, size[0]);
                edge.endColumn > edge.firstColumn) {
                edges_.push_back({crossings_, {edge, box}});
                crossings_ += edge.endColumn - edge.firstColumn;
            }
        }
        boxes_.push_back({columns_, box});
        columns_ += columns;
        tallest_ = std::max(tallest_, Index{32} * box.words);
        words_ += Index{columns} * box.words;
    }

    void paint(const Device& device, const Target& target) const {
        if (crossings_ == 0) {
            return;
        }
        const Buffer bits = device.zeroedBytes(4 * words_);
        const Buffer edges = device.upload(edges_);
        const Buffer boxes = device.upload(boxes_);
        forEach(device, activity, crossings_,
                FlipCrossings{edges.data<Numbered<BoxedEdge>>(), std::ssize(edges_),
                              static_cast<int>(target.size[1]), bits.data<std::uint32_t>()},
                8);
        forEach(device, activity, columns_,
                PaintColumns{boxes.data<Numbered<Box>>(), std::ssize(boxes_),
                             bits.data<std::uint32_t>(), target},
                tallest_);
    }

private:
    std::vector<Numbered<BoxedEdge>> edges_;
    std::vector<Numbered<Box>> boxes_;
    Index crossings_ = 0;
    Index columns_ = 0;
    Index words_ = 0;
    Index tallest_ = 1;
};

} // namespace
} // namespace patches

void paintPatches(const Device& device, const std::vector<Patch>& all, const Size3& size,
                  Label* labels) {
    using namespace patches;
    const Target target{labels, size};
    const Device steady = device.share(0, 0);
    std::vector<Span> spans;
    Index tallest = 1;
    RingBatch rings;
    for (const Patch& patch : all) {
        if (patch.runs != nullptr) {
            forEachSpan(*patch.runs, size[1], [&](Index x, Index top, Index end) {
                spans.push_back({linearIndex(size, {x, top, patch.slice}),
                                 static_cast<int>(end - top), patch.label});
                tallest = std::max(tallest, end - top);
            });
            continue;
        }
        for (const Ring& ring : *patch.polygon) {
            rings.add(ring, patch, size);
            if (rings.isFull()) {
                rings.paint(steady, target);
                rings = {};
            }
        }
    }
    rings.paint(steady, target);
    if (!spans.empty()) {
        const Buffer uploaded = device.upload(spans);
        forEach(device, activity, std::ssize(spans), PaintSpans{uploaded.data<Span>(), target},
                tallest);
    }
}

void paintStars(const Device& device, const StarBatch& batch, const Size3& size, Label* labels) {
    using patches::PaintStars;
    const float area = std::max(1.0F, 1 / (batch.zoom[0] * batch.zoom[1]));
    forEach(device, "drawing polygons", batch.count * PaintStars::elementsEach,
            PaintStars{batch, {labels, size}}, static_cast<Index>(128 * area));
}

} // namespace voxcaliper::kernels
