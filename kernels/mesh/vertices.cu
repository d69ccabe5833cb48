#include "kernels/mesh/smoothing.cuh"

#include "kernels/runtime/atomic.cuh"

#include <cmath>
#include <numeric>

// Puts each vertex as near to the smooth surface as its voxel allows, and then moves each label's
// surface in or out until it holds the volume of its voxels.
namespace voxcaliper::kernels::net {

namespace {

using Float3 = std::array<float, 3>;

constexpr float farthest = 0.49F;
/// Inwards, where a part is only one voxel thick.
constexpr float farthestIfThin = 0.25F;

HOST_DEVICE float within(float value, float low, float high) {
    return value < low ? low : value > high ? high : value;
}

HOST_DEVICE float lengthOf(const Float3& vector) {
    return std::sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
}

HOST_DEVICE float outwards(const Face& face, int axis) {
    return static_cast<float>(face.way / 2 == axis ? signOf(face.way) : 0);
}

struct Aim {
    Float3 shift;
    /// In voxels, and 1 long.
    Float3 normal;
};

struct FindAims {
    const Face* faces;
    const Links* links;
    const Shift* shifts;
    Aim* aims;

    /// A cap stays flat. At its rim it follows the faces of the side that it shares a corner with.
    HOST_DEVICE Aim ofCap(const Face& own, Index i) const {
        Aim aim{};
        float sides = 0;
        for (const Link first : links[i].values) {
            for (Link link = first; link.face() != i;
                 link = links[link.face()].values[link.onward()]) {
                const Face side = faces[link.face()];
                const Shift shift = shifts[link.face()];
                sides += side.way != own.way ? 1.0F : 0.0F;
                unrolled<3>([&](auto axis) {
                    const float apart =
                        0.5F * static_cast<float>(side.halves(axis) - own.halves(axis)) +
                        within(shift.values[axis], -farthest, farthest);
                    aim.shift[axis] += side.way != own.way && own.way / 2 != axis ? apart : 0;
                });
            }
        }
        unrolled<3>([&](auto axis) {
            aim.shift[axis] *= sides > 0 ? 0.85F / sides : 0;
            aim.normal[axis] = outwards(own, axis);
        });
        return aim;
    }

    HOST_DEVICE void operator()(Index i) const {
        const Face own = faces[i];
        const Links around = links[i];
        if (own.isCap != 0) {
            aims[i] = ofCap(own, i);
            return;
        }
        std::array<Float3, 2> spans{};
        unrolled<4>([&](auto edge) {
            const Link link = around.values[edge];
            const Face other = faces[link.face()];
            const Shift shift = shifts[link.isRim() ? i : Index{link.face()}];
            unrolled<3>([&](auto axis) {
                const float apart =
                    link.isRim() ? outwards(other, axis)
                                 : 0.5F * static_cast<float>(other.halves(axis) - own.halves(axis));
                spans[edge & 1][axis] += (edge < 2 ? 1.0F : -1.0F) * (apart + shift.values[axis]);
            });
        });
        Aim aim{};
        unrolled<3>([&](auto axis) {
            aim.normal[axis] = spans[0][(axis + 1) % 3] * spans[1][(axis + 2) % 3] -
                               spans[0][(axis + 2) % 3] * spans[1][(axis + 1) % 3];
        });
        // What the filter has shrunk to a line or a point keeps the shape of its voxels.
        const float trust = within(lengthOf(aim.normal) / 0.35F, 0, 1);
        unrolled<3>([&](auto axis) {
            aim.shift[axis] = trust * trust * shifts[i].values[axis];
            aim.normal[axis] += 2 * (1 - trust) * outwards(own, axis);
        });
        const float length = lengthOf(aim.normal) + 1e-12F;
        unrolled<3>([&](auto axis) { aim.normal[axis] /= length; });
        aims[i] = aim;
    }
};

struct PlaceVertices {
    const Face* faces;
    /// Null for no smoothing.
    const Aim* aims;
    const Label* labels;
    const Label* numbers;
    /// By number, outwards.
    const float* offsets;
    Size3 size;
    Float3 perUnit;
    MeshVertex* vertices;

    HOST_DEVICE void operator()(Index i) const {
        const Face face = faces[i];
        const Aim aim = aims != nullptr
                            ? aims[i]
                            : Aim{{}, {outwards(face, 0), outwards(face, 1), outwards(face, 2)}};
        const float offset = offsets[numbers[i]];
        MeshVertex vertex{.label = labels[i],
                          .voxel = static_cast<std::uint32_t>(
                              linearIndex(size, {face.voxel[0], face.voxel[1], face.voxel[2]}))};
        Float3 normal{};
        unrolled<3>([&](auto axis) {
            const float out = outwards(face, axis);
            const float reach = face.isCap != 0 && out == 0 ? 1 : farthest;
            const float inwards = face.isThin != 0 ? farthestIfThin : reach;
            vertex.place[axis] = 0.5F * static_cast<float>(face.halves(axis)) +
                                 within(aim.shift[axis] + offset * aim.normal[axis],
                                        out > 0 ? -inwards : -reach, out < 0 ? inwards : reach);
            normal[axis] = aim.normal[axis] * perUnit[axis];
        });
        const float scale = 127 / (lengthOf(normal) + 1e-12F);
        unrolled<3>([&](auto axis) {
            vertex.normal[axis] = static_cast<std::int8_t>(std::floor(normal[axis] * scale + 0.5F));
        });
        vertices[i] = vertex;
    }
};

/// Sums wrap around on the way, and end in range.
using Sum = unsigned long long;

/// Adds `term(i, number)` over a batch to the sum of each term's label. Threads spread over several
/// copies of the sums, or they would queue for those of a few large labels.
template <class Term>
struct SumBatch {
    Term term;
    Index count;
    Index batch;
    Index copies;
    Sum* sums;

    HOST_DEVICE void operator()(Index which) const {
        Label current = 0;
        Sum sum = 0;
        const auto flush = [&] {
            if (sum != 0) {
                shared::add(sums[current * copies + which % copies], sum);
            }
        };
        for (Index i = which * batch; i < count && i < (which + 1) * batch; ++i) {
            Label number = 0;
            const auto own = static_cast<Sum>(term(i, number));
            if (number != current) {
                flush();
                current = number;
                sum = 0;
            }
            sum += own;
        }
        flush();
    }
};

template <class Term>
std::vector<double> sumsByLabel(const Device& device, const Net& net, Index count,
                                const Term& term) {
    const Index labels = std::ssize(net.values);
    const Index copies = std::clamp(Index{4096} / labels, Index{1}, Index{64});
    const Index batch = device.isCuda() ? 8 : 1024;
    const Buffer sums = device.zeroedBytes(labels * copies * Index{sizeof(Sum)});
    forEach(device, meshing, divideRoundingUp(count, batch),
            SumBatch<Term>{term, count, batch, copies, sums.data<Sum>()}, 8 * batch);
    const std::vector<Sum> all = device.download<Sum>(sums);
    std::vector<double> totals(labels);
    for (Index number = 0; number < labels; ++number) {
        const auto first = all.begin() + number * copies;
        totals[number] =
            static_cast<double>(static_cast<Index>(std::reduce(first, first + copies)));
    }
    return totals;
}

/// A row of voxels is as long as its two ends lie apart.
struct HalfVoxelsOfFace {
    const Face* faces;
    const Label* numbers;

    HOST_DEVICE Index operator()(Index i, Label& number) const {
        number = numbers[i];
        return faces[i].way < 2 ? signOf(faces[i].way) * faces[i].halves(0) : 0;
    }
};

/// Likewise for the prism between a triangle and x = 0, on a lattice of this many steps a voxel.
constexpr float stepsPerVoxel = 256;

struct SixthsOfTriangle {
    const Triangle* triangles;
    const MeshVertex* vertices;
    const Label* numbers;

    HOST_DEVICE Index operator()(Index i, Label& number) const {
        const Triangle triangle = triangles[i];
        number = numbers[triangle[1]];
        std::array<Place, 3> at{};
        unrolled<9>([&](auto k) {
            at[k / 3][k % 3] = static_cast<int>(
                std::floor(vertices[triangle[k / 3]].place[k % 3] * stepsPerVoxel + 0.5F));
        });
        return Index{at[0][0] + at[1][0] + at[2][0]} *
               ((at[1][1] - at[0][1]) * (at[2][2] - at[0][2]) -
                (at[1][2] - at[0][2]) * (at[2][1] - at[0][1]));
    }
};

/// Finds the offset at which a label's surface holds its volume, by secants within a bracket.
struct Inflation {
    double offset = 0;
    double low = -1;
    double high = 1.5;
    /// The last offset and its excess.
    std::optional<std::pair<double, double>> last;

    /// Returns whether it has to be tried again.
    bool correct(double volume, double wanted) {
        constexpr double tolerance = 0.003;
        const double excess = volume - wanted;
        if (std::abs(excess) <= tolerance * wanted) {
            return false;
        }
        (excess > 0 ? high : low) = offset;
        const double slope = last ? (excess - last->second) / (offset - last->first)
                                  : 5 * std::cbrt(wanted * wanted);
        last = {offset, excess};
        const double next = offset - excess / slope;
        offset = next > low && next < high ? next : (low + high) / 2;
        return true;
    }
};

} // namespace

Buffer verticesOf(const Device& device, const Net& net, const Buffer& triangles,
                  const MeshOptions& options) {
    constexpr int mostTries = 8;
    const Device rest = device.share(0.8, 0.8);
    Buffer aims;
    if (options.isSmooth) {
        const Buffer shifts = shiftsOf(device.share(0, 0.8), net, options.spacing);
        aims = device.allocate<Aim>(net.count);
        forEach(rest, meshing, net.count,
                FindAims{net.faces.data<Face>(), net.links.data<Links>(), shifts.data<Shift>(),
                         aims.data<Aim>()},
                16);
    }
    Float3 perUnit{};
    std::ranges::transform(options.spacing, perUnit.begin(), [&](double step) {
        return static_cast<float>(std::ranges::min(options.spacing) / step);
    });
    Buffer vertices = device.allocate<MeshVertex>(net.count);
    std::vector<float> offsets(net.values.size());
    const auto place = [&] {
        const Buffer uploaded = device.upload(offsets);
        forEach(rest, meshing, net.count,
                PlaceVertices{net.faces.data<Face>(), aims.data<Aim>(), net.labels.data<Label>(),
                              net.numbers.data<Label>(), uploaded.data<float>(), net.size, perUnit,
                              vertices.data<MeshVertex>()},
                8);
    };
    place();
    if (!options.isSmooth) {
        return vertices;
    }
    const std::vector<double> halves = sumsByLabel(
        rest, net, net.count, HalfVoxelsOfFace{net.faces.data<Face>(), net.numbers.data<Label>()});
    std::vector<Inflation> inflations(offsets.size());
    for (int tries = 0; tries < mostTries; ++tries) {
        const std::vector<double> sixths =
            sumsByLabel(rest, net, triangles.bytes() / Index{sizeof(Triangle)},
                        SixthsOfTriangle{triangles.data<Triangle>(), vertices.data<MeshVertex>(),
                                         net.numbers.data<Label>()});
        bool isChanged = false;
        for (std::size_t i = 1; i < offsets.size(); ++i) {
            isChanged |= inflations[i].correct(
                sixths[i] / (6 * stepsPerVoxel * stepsPerVoxel * stepsPerVoxel), halves[i] / 2);
            offsets[i] = static_cast<float>(inflations[i].offset);
        }
        if (!isChanged) {
            break;
        }
        place();
    }
    return vertices;
}

} // namespace voxcaliper::kernels::net
