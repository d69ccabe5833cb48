#include "kernels/skeleton/skeleton.h"

#include "kernels/labels/labels.h"
#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/skeleton/topology.h"

#include <numeric>

// The mask is peeled level by level. A voxel that has become part of a line is anchored, and so
// stays (Bertrand and Couprie, 2007). Voxels of one parity never touch, so all of those can be
// judged at once, in any order. In a picture every end stays too, so that a line reaches into each
// lobe. In a volume that would leave a spur on every stair of the surface.
namespace voxcaliper::kernels {

namespace thinning {
namespace {

using topology::Role;
using Id = std::uint32_t;

constexpr const char* activity = "thinning";
constexpr int parities = 8;
constexpr int levels = 4096;

/// One that is asleep need not be judged again until a neighbour goes.
enum State : std::uint8_t { Outside, Awake, Asleep, Anchored };

/// With a voxel of background all around.
struct Field {
    std::uint8_t* states;
    Size3 padded;
    /// By the nine bits of a slice; null in a volume.
    const Role* flatRoles;

    HOST_DEVICE Id idOf(const Place& place) const {
        return static_cast<Id>(linearIndex(
            padded, {place[0] + 1, place[1] + 1, flatRoles != nullptr ? 0 : place[2] + 1}));
    }
    HOST_DEVICE Index stepOf(int bit) const {
        return linearIndex(padded, {bit % 3 - 1, bit / 3 % 3 - 1, bit / 9 - 1});
    }

    HOST_DEVICE std::uint32_t inSlice(const std::uint8_t* middle) const {
        std::uint32_t bits = 0;
        unrolled<9>([&](int bit) {
            bits |= (middle[(bit / 3 - 1) * padded[0] + bit % 3 - 1] != Outside ? 1U : 0U) << bit;
        });
        return bits;
    }
    HOST_DEVICE std::uint32_t around(Id id) const {
        const std::uint8_t* own = states + id;
        const Index slice = padded[0] * padded[1];
        return (inSlice(own) << 9 & ~topology::centre) |
               (flatRoles != nullptr ? 0 : inSlice(own - slice) | inSlice(own + slice) << 18);
    }
    HOST_DEVICE Role roleAmong(std::uint32_t neighbours) const {
        return flatRoles != nullptr ? flatRoles[neighbours >> 9] : topology::roleAmong(neighbours);
    }
};

/// Counts the voxels by parity and level, or with `ids` lists them.
struct Sort {
    const float* depths;
    float levelsPerUnit;
    Field field;
    Id* next;
    Id* ids;

    template <class Take>
    HOST_DEVICE void visit(const Place& place, Index i, const Take& take) const {
        if (depths[i] > 0) {
            const int parity = place[0] % 2 + place[1] % 2 * 2 + place[2] % 2 * 4;
            const Id spot =
                take(next[parity * levels +
                          static_cast<int>(std::min(depths[i] * levelsPerUnit, levels - 1.0F))]);
            if (ids != nullptr) {
                ids[spot] = field.idOf(place);
                field.states[field.idOf(place)] = Awake;
            }
        }
    }
    HOST_DEVICE void operator()(const Place& place, Index i) const {
        visit(place, i, [](Id& counter) { return shared::take(counter, 1U); });
    }

    /// On the CPU, one thread is quicker than several that share the counters.
    void run(const Device& device, const Size3& size) const {
        if (device.isCuda()) {
            forEachVoxelOnCard(device, activity, size, *this, 4);
            return;
        }
        for (Index row = 0; row < size[1] * size[2]; ++row) {
            if (row % 1024 == 0) {
                device.checkpoint(0);
            }
            for (Place place = placeOf({0, row % size[1], row / size[1]}); place[0] < size[0];
                 ++place[0]) {
                visit(place, row * size[0] + place[0], [](Id& counter) { return counter++; });
            }
        }
    }
};

/// The voxels of one parity that are due: those left from earlier levels, and the level's own.
struct Due {
    Id* left;
    Id leftCount;
    const Id* fresh;
    Id freshCount;

    HOST_DEVICE Index size() const { return Index{leftCount} + freshCount; }
    HOST_DEVICE Id operator[](Index i) const {
        return i < leftCount ? left[i] : fresh[i - leftCount];
    }
};

struct Anchor {
    Field field;
    Due due;

    HOST_DEVICE void operator()(Index i) const {
        if (const Id id = due[i];
            field.states[id] == Awake && field.roleAmong(field.around(id)) == Role::Isthmus) {
            field.states[id] = Anchored;
        }
    }
};

struct Peel {
    Field field;
    Due due;
    Id* hasChanged;

    HOST_DEVICE void operator()(Index i) const {
        const Id id = due[i];
        if (field.states[id] != Awake) {
            return;
        }
        const std::uint32_t neighbours = field.around(id);
        const Role role = field.roleAmong(neighbours);
        if (role != Role::Simple) {
            field.states[id] = role == Role::Held ? Asleep : Awake;
        } else if (countBits(neighbours) == 1 &&
                   (field.flatRoles != nullptr ||
                    field.states[id + field.stepOf(lowestBit(neighbours))] == Anchored)) {
            field.states[id] = Anchored;
        } else {
            field.states[id] = Outside;
            shared::raise(*hasChanged, 1U);
            for (std::uint32_t left = neighbours; left != 0; left &= left - 1) {
                if (std::uint8_t& state = field.states[id + field.stepOf(lowestBit(left))];
                    state == Asleep) {
                    state = Awake;
                }
            }
        }
    }
};

/// Removes what an anchored line can do without, but not its ends.
struct Tidy {
    Field field;
    Due due;
    Id* hasChanged;

    HOST_DEVICE void operator()(Index i) const {
        if (const Id id = due[i]; field.states[id] != Outside) {
            if (const std::uint32_t neighbours = field.around(id);
                countBits(neighbours) > 1 && field.roleAmong(neighbours) == Role::Simple) {
                field.states[id] = Outside;
                shared::raise(*hasChanged, 1U);
            }
        }
    }
};

/// Lists those that are neither gone nor past `last`.
struct Sift {
    static constexpr Index each = 16;

    Field field;
    Due due;
    State last;
    Id* count;
    Id* kept;

    HOST_DEVICE void operator()(Index part) const {
        std::uint32_t stay = 0;
        for (Index i = part * each; i < std::min((part + 1) * each, due.size()); ++i) {
            const std::uint8_t state = field.states[due[i]];
            stay |= (state != Outside && state <= last ? 1U : 0U) << i % each;
        }
        for (Id next = stay == 0 ? 0 : shared::take<Id>(*count, countBits(stay)); stay != 0;
             stay &= stay - 1) {
            kept[next++] = due[part * each + lowestBit(stay)];
        }
    }
};

struct Describe {
    Field field;
    const Id* ids;
    const float* depths;
    Size3 size;
    SkeletonVoxel* voxels;

    HOST_DEVICE void operator()(Index i) const {
        const Voxel at = voxelAt(field.padded, ids[i]);
        const Index index = linearIndex(size, {at[0] - 1, at[1] - 1, size[2] > 1 ? at[2] - 1 : 0});
        voxels[i] = {static_cast<Id>(index), field.around(ids[i]), depths[index]};
    }
};

class Thinner {
public:
    Thinner(const Device& device, const Field& field, Sort sort, const Size3& size)
        : device_(device.share(0, 0)), field_(field) {
        const Buffer counts = device.zeroedBytes((parities * levels + 1) * Index{sizeof(Id)});
        sort.next = counts.data<Id>();
        sort.run(device_, size);
        starts_ = device.download<Id>(counts);
        std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), Id{0});
        const Buffer next = device.upload(starts_);
        for (Buffer& list : lists_) {
            list = device.allocate<Id>(Index{starts_.back()} + 1);
        }
        sort.next = next.data<Id>();
        sort.ids = lists_[Sorted].data<Id>();
        sort.run(device_, size);
    }

    void peel(const Device& watched) {
        for (int level = 0, done = 0; level < levels; ++level) {
            Index fresh = 0;
            for (int parity = 0; parity < parities; ++parity) {
                fresh += take(parity, level, level + 1);
            }
            for (int round = 0; fresh > 0; ++round) {
                watched.checkpoint(1 - 8.0 / (8 + done));
                forDue([&](const Due& due) { return Anchor{field_, due}; });
                const bool hasChanged =
                    changes([&](const Due& due, Id* flag) { return Peel{field_, due, flag}; });
                if (round % 8 == 0) {
                    sift(Asleep);
                }
                fresh = hasChanged ? fresh : 0;
                done += hasChanged ? 0 : 1;
            }
        }
    }

    std::vector<SkeletonVoxel> finish(const float* depths, const Size3& size) {
        due_ = {};
        for (int parity = 0; parity < parities; ++parity) {
            take(parity, 0, levels);
        }
        sift(Anchored);
        while (changes([&](const Due& due, Id* flag) { return Tidy{field_, due, flag}; })) {
            sift(Anchored);
        }
        std::vector<SkeletonVoxel> all;
        for (const Due& due : due_) {
            if (due.leftCount > 0) {
                const Buffer voxels = device_.allocate<SkeletonVoxel>(due.leftCount);
                forEach(device_, activity, due.leftCount,
                        Describe{field_, due.left, depths, size, voxels.data<SkeletonVoxel>()}, 16);
                std::ranges::copy(device_.download<SkeletonVoxel>(voxels), std::back_inserter(all));
            }
        }
        std::ranges::sort(all, {}, &SkeletonVoxel::index);
        return all;
    }

private:
    enum List { Sorted, Left, Spare };

    Id take(int parity, int firstLevel, int endLevel) {
        const Id start = starts_[parity * levels + firstLevel];
        due_[parity].fresh = lists_[Sorted].data<Id>() + start;
        return due_[parity].freshCount = starts_[parity * levels + endLevel] - start;
    }

    template <class Make>
    void forDue(const Make& make) const {
        for (const Due& due : due_) {
            forEach(device_, activity, due.size(), make(due), 32);
        }
    }

    template <class Make>
    bool changes(const Make& make) const {
        const Buffer flag = device_.zeroedBytes(sizeof(Id));
        forDue([&](const Due& due) { return make(due, flag.data<Id>()); });
        return device_.download<Id>(flag).front() != 0;
    }

    void sift(State last) {
        const Buffer counts = device_.zeroedBytes(parities * Index{sizeof(Id)});
        const auto startOf = [&](Index parity) {
            return lists_[Spare].data<Id>() + starts_[parity * levels];
        };
        for (int parity = 0; parity < parities; ++parity) {
            forEach(device_, activity, divideRoundingUp(due_[parity].size(), Sift::each),
                    Sift{field_, due_[parity], last, counts.data<Id>() + parity, startOf(parity)},
                    4 * Sift::each);
        }
        for (int parity = 0; const Id count : device_.download<Id>(counts)) {
            due_[parity] = {startOf(parity), count, nullptr, 0};
            ++parity;
        }
        std::swap(lists_[Left], lists_[Spare]);
    }

    Device device_;
    Field field_;
    /// In the sorted list, by parity and then by level.
    std::vector<Id> starts_;
    std::array<Buffer, 3> lists_;
    std::array<Due, parities> due_{};
};

struct Scatter {
    const Id* voxels;
    const Id* values;
    Id* image;

    HOST_DEVICE void operator()(Index i) const { image[voxels[i]] = values[i]; }
};

} // namespace
} // namespace thinning

std::vector<SkeletonVoxel> skeletonOf(const Device& device, const float* depths, const Size3& size,
                                      double step) {
    using namespace thinning;
    const Size3 padded{size[0] + 2, size[1] + 2, size[2] > 1 ? size[2] + 2 : 1};
    checkCanLabel(padded);
    std::vector<Role> flatRoles(1 << 9);
    for (std::uint32_t bits = 0; bits < flatRoles.size(); ++bits) {
        flatRoles[bits] = topology::roleAmong(bits << 9 & ~topology::centre);
    }
    const Buffer roles = device.upload(flatRoles);
    const Buffer states = device.zeroedBytes(voxelCount(padded));
    const Field field{states.data<std::uint8_t>(), padded,
                      size[2] > 1 ? nullptr : roles.data<Role>()};
    // A little over a whole number, so that rounding cannot part voxels of one depth.
    const double levelsPerStep = size[2] > 1 ? 1.001 : 4.001;
    Thinner thinner(device, field, {depths, static_cast<float>(levelsPerStep / step), field}, size);
    thinner.peel(device);
    return thinner.finish(depths, size);
}

void scatter(const Device& device, const std::vector<std::uint32_t>& voxels,
             const std::vector<std::uint32_t>& values, std::uint32_t* image) {
    if (!voxels.empty()) {
        const std::array uploaded{device.upload(voxels), device.upload(values)};
        forEach(device, "drawing lines", std::ssize(voxels),
                thinning::Scatter{uploaded[0].data<std::uint32_t>(),
                                  uploaded[1].data<std::uint32_t>(), image});
    }
}

} // namespace voxcaliper::kernels
