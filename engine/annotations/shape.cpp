#include "engine/annotations/shape.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <atomic>
#include <charconv>

namespace voxcaliper {

namespace {

std::atomic<std::uint64_t> shapesMade = 0;

} // namespace

void setSlice(Slices& slices, Index z, Runs runs) {
    if (runs.empty()) {
        slices.erase(z);
    } else {
        runs.shrink_to_fit();
        slices[z] = std::make_shared<const Runs>(std::move(runs));
    }
}

Slices slicesOf(Runs runs) {
    Slices slices;
    setSlice(slices, 0, std::move(runs));
    return slices;
}

const Runs& sliceOf(const Slices& slices, Index z) {
    static const Runs none;
    const auto found = slices.find(z);
    return found == slices.end() ? none : *found->second;
}

Slices combined(Slices first, const Slices& second, kernels::Combination how) {
    if (how == kernels::Combination::Intersection) {
        std::erase_if(first, [&](const auto& slice) { return !second.contains(slice.first); });
    }
    for (const auto& [z, runs] : second) {
        if (Runs both = kernels::combineRuns(sliceOf(first, z), *runs, how);
            both != sliceOf(first, z)) {
            setSlice(first, z, std::move(both));
        }
    }
    return first;
}

Index voxelsOf(const Slices& slices) {
    Index voxels = 0;
    for (const auto& [z, runs] : slices) {
        voxels += kernels::areaOf(*runs);
    }
    return voxels;
}

Index sharedVoxels(const Slices& first, const Slices& second) {
    Index shared = 0;
    for (const auto& [z, runs] : first) {
        const Runs& other = sliceOf(second, z);
        const auto from = (std::ranges::upper_bound(other, runs->front()) - other.begin()) / 2 * 2;
        const auto to = (std::ranges::lower_bound(other, runs->back()) - other.begin() + 1) / 2 * 2;
        if (from < to) {
            shared += kernels::areaOf(
                kernels::combineRuns(*runs, {other.begin() + from, other.begin() + to},
                                     kernels::Combination::Intersection));
        }
    }
    return shared;
}

bool haveSameVoxels(const Slices& a, const Slices& b) {
    return std::ranges::equal(a, b, [](const auto& one, const auto& other) {
        return one == other || (one.first == other.first && *one.second == *other.second);
    });
}

Shape::Shape(Polygon polygon)
    : parts_(std::make_shared<const Parts>(Parts{std::move(polygon), {}, ++shapesMade})) {}

Shape::Shape(Slices slices)
    : parts_(std::make_shared<const Parts>(Parts{{}, std::move(slices), ++shapesMade})) {}

bool Shape::operator==(const Shape& other) const {
    return parts_ == other.parts_ ||
           (polygon() == other.polygon() && haveSameVoxels(slices(), other.slices()));
}

Slices Shape::voxels(const Size3& size) const {
    return polygon().empty() ? slices() : slicesOf(kernels::rasterize(polygon(), size));
}

std::string formatRing(const kernels::Ring& ring) {
    std::string text;
    for (const auto& [x, y] : ring) {
        fmt::format_to(std::back_inserter(text), "{}{} {}", text.empty() ? "" : " ", x, y);
    }
    return text;
}

kernels::Ring parseRing(std::string_view text) {
    kernels::Ring ring;
    while (!text.empty()) {
        for (double& coordinate : ring.emplace_back()) {
            const auto [end, status] =
                std::from_chars(text.data(), text.data() + text.size(), coordinate);
            if (status != std::errc()) {
                throw Error("a polygon that is not pairs of numbers");
            }
            text.remove_prefix(
                std::min(text.size(), static_cast<std::size_t>(end - text.data()) + 1));
        }
    }
    return ring;
}

std::string formatRuns(const Runs& runs, const Size3& size) {
    return kernels::compressCounts(kernels::countsOf(runs, size[0] * size[1]));
}

Runs parseRuns(std::string_view text, const Size3& size) {
    return kernels::runsOf(kernels::expandCounts(text), size[0] * size[1]);
}

Runs boxRelativeMask(const Shape& shape, const Size3& size, Index slice, Index side) {
    return kernels::boxRelativeMask(
        shape.polygon().empty() ? kernels::exactPolygon(sliceOf(shape.slices(), slice), size[1])
                                : shape.polygon(),
        side);
}

} // namespace voxcaliper
