#include "kernels/histogram/histogram.h"
#include "kernels/labels/labels.h"
#include "kernels/runtime/any_pixel.h"
#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/error.h"
#include "kernels/runtime/ranked_bits.h"
#include "kernels/runtime/voxel_loops.cuh"

namespace voxcaliper::kernels {

namespace {

constexpr const char* relabelling = "numbering labels";

/// Sets a bit for each label without its lowest `shift` bits, unless that is 0. Bit 0 is set by a
/// value that is no whole number.
struct NoteLabels {
    Pixels pixels;
    int shift;
    Label* labels;
    std::uint32_t* present;

    HOST_DEVICE void operator()(Strand strand) const {
        double last = 0;
        strand.each([&](const Place&, Index i) {
            const double value = valueAt(pixels, i);
            const auto label = static_cast<Label>(value);
            if (label != value) {
                shared::setBit(present, 0);
            } else if (value != last && label >> shift != 0) {
                shared::setBit(present, label >> shift);
            }
            labels[i] = label;
            last = value;
        });
    }
};

struct RankLabels {
    Ranks ranks;
    int shift;
    Label* labels;

    HOST_DEVICE void operator()(Index i) const {
        if (const Label upper = labels[i] >> shift; upper != 0) {
            labels[i] = ranks.numberAt(upper) << shift | (labels[i] - (upper << shift));
        }
    }
};

/// Replaces all but the lowest `shift` bits of each value by their rank, and returns what the ranks
/// stand for. It takes a bit for each of those up to `highest`.
std::vector<Label> rankUpperBits(const Device& device, const Pixels& pixels, const Size3& size,
                                 Index highest, int shift, Label* labels) {
    const Buffer marks = RankedBits::clearedWords(device, (highest >> shift) + 1);
    forEachStrand(device.share(0, 0.6), relabelling, size, 16,
                  NoteLabels{pixels, shift, labels, marks.data<std::uint32_t>()});
    const std::vector<std::uint32_t> words = device.download<std::uint32_t>(marks);
    if ((words.front() & 1) != 0) {
        throw notLabels();
    }
    std::vector<Label> present{0};
    for (std::size_t i = 0; i < words.size(); ++i) {
        for (std::uint32_t word = words[i]; word != 0; word &= word - 1) {
            present.push_back(static_cast<Label>(32 * i + lowestBit(word)));
        }
    }
    if (present.back() + std::size_t{1} != present.size()) {
        const RankedBits ranked(device.share(0.6, 0.6), marks);
        forEach(device.share(0.6, 1), relabelling, pixels.count,
                RankLabels{ranked.ranks(), shift, labels});
    }
    return present;
}

template <class T>
struct LookUp {
    const Label* labels;
    const T* table;
    T* output;

    HOST_DEVICE void operator()(Index i) const { output[i] = table[labels[i]]; }
};

struct CutLabel {
    Label* labels;
    Label label;
    Vec3 normal;
    double offset;
    Label fresh;
    Place first;

    HOST_DEVICE void operator()(const Place& own, Index i) const {
        const Place at{first[0] + own[0], first[1] + own[1], first[2] + own[2]};
        if (labels[i] == label &&
            normal[0] * at[0] + normal[1] * at[1] + normal[2] * at[2] > offset) {
            labels[i] = fresh;
        }
    }
};

template <class T>
struct SpreadLabels {
    const T* labels;
    Size3 size;
    const float* distance;
    std::array<const std::int32_t*, 3> nearest;
    float reach;
    T* output;

    HOST_DEVICE void operator()(Index i) const {
        const Voxel from{nearest[0][i], nearest[1][i], nearest[2][i]};
        output[i] = distance[i] <= reach && from[0] >= 0 ? labels[linearIndex(size, from)] : T{};
    }
};

struct GatherLabels {
    const Label* labels;
    const Index* voxels;
    Label* output;

    HOST_DEVICE void operator()(Index i) const { output[i] = labels[voxels[i]]; }
};

} // namespace

Error notLabels() {
    return Error("Labels are whole numbers from 0, and this image holds other values or "
                 "colours. Threshold it first, and then use Connected components or Split.");
}

std::vector<Label> compactLabels(const Device& device, const Pixels& pixels, const Size3& size,
                                 Label* labels) {
    checkCanLabel(size);
    const Statistics values =
        statistics(device.share(0, 0.2), pixels, {0, std::numeric_limits<Label>::max()});
    if (values.count < pixels.count) {
        throw notLabels();
    }
    const auto highest = static_cast<Index>(values.maximum);
    constexpr int pageBits = 8;
    if (highest < Index{1} << (32 - pageBits)) {
        return rankUpperBits(device.share(0.2, 1), pixels, size, highest, 0, labels);
    }
    // A bit for every value would be up to 512 MB, so the unused pages of values go first.
    const std::vector<Label> pages =
        rankUpperBits(device.share(0.2, 0.6), pixels, size, highest, pageBits, labels);
    std::vector<Label> present =
        rankUpperBits(device.share(0.6, 1), {labels, PixelType::UInt32, pixels.count}, size,
                      (std::ssize(pages) << pageBits) - 1, 0, labels);
    for (Label& label : present) {
        label = pages[label >> pageBits] << pageBits | label % (1U << pageBits);
    }
    return present;
}

template <class T>
void lookUp(const Device& device, const Label* labels, Index count, const std::vector<T>& table,
            T* output) {
    const Buffer uploaded = device.upload(table);
    forEach(device, relabelling, count, LookUp<T>{labels, uploaded.data<T>(), output});
}

template void lookUp(const Device&, const Label*, Index, const std::vector<Label>&, Label*);
template void lookUp(const Device&, const Label*, Index, const std::vector<float>&, float*);
template void lookUp(const Device&, const Label*, Index, const std::vector<std::uint16_t>&,
                     std::uint16_t*);
template void lookUp(const Device&, const Label*, Index, const std::vector<std::uint8_t>&,
                     std::uint8_t*);

std::vector<Label> labelsAt(const Device& device, const Label* labels,
                            const std::vector<Index>& voxels) {
    const Buffer places = device.upload(voxels);
    const Buffer found = device.allocate<Label>(std::ssize(voxels));
    forEach(device, "reading labels", std::ssize(voxels),
            GatherLabels{labels, places.data<Index>(), found.data<Label>()});
    return device.download<Label>(found);
}

void cutLabel(const Device& device, Label* labels, const VoxelBox& box, Label label,
              const Vec3& normal, double offset, Label fresh) {
    forEachVoxel(device, "cutting an object", box.size(),
                 CutLabel{labels, label, normal, offset, fresh, placeOf(box.low)});
}

void spreadLabels(const Device& device, const Pixels& labels, const Size3& size,
                  const float* distance, const std::array<const std::int32_t*, 3>& nearest,
                  float reach, void* output) {
    visitPixels(labels, [&]<class T>(const T* values) {
        forEach(device, "growing labels", labels.count,
                SpreadLabels<T>{values, size, distance, nearest, reach, static_cast<T*>(output)});
    });
}

} // namespace voxcaliper::kernels
