#include "kernels/labels/hull.h"
#include "kernels/labels/part_sums.cuh"
#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"

#include <cstring>
#include <unordered_map>

namespace voxcaliper::kernels {

namespace part_sums {
namespace {

template <class T>
Index endOfRun(const T* line, Index first, Index width) {
    constexpr Index atOnce = 32 / sizeof(T);
    Index end = first + 1;
    while (end + atOnce <= width &&
           std::memcmp(line + end - 1, line + end, atOnce * sizeof(T)) == 0) {
        end += atOnce;
    }
    while (end < width && line[end] == line[first]) {
        ++end;
    }
    return end;
}

/// Calls `visit(label, first, index, length)` for the runs of the part's core, in raster order.
template <class Visit>
void forEachRun(const LabelPart& part, const Visit& visit) {
    const Index width = part.core.size()[0];
    visitPixels(part.labels, [&](const auto* labels) {
        for (Index row = 0; row < part.core.rows(); ++row) {
            const Voxel start = part.core.rowStart(row);
            const Index first = part.box.indexOf(start);
            const auto* line = labels + first;
            for (Index x = 0, end = 0; x < width; x = end) {
                end = endOfRun(line, x, width);
                const auto label = static_cast<double>(line[x]);
                if (!(label >= 0 && label <= UINT32_MAX && label == std::floor(label))) {
                    throw notLabels();
                }
                if (label != 0) {
                    visit(static_cast<Label>(label), Voxel{start[0] + x, start[1], start[2]},
                          first + x, end - x);
                }
            }
        }
    });
}

/// What is held of an object from its first part to its last.
struct Open {
    Index voxels = 0;
    Products products;
    Wide surface = 0;
    /// Voxels that may be corners of its hull. Those from `sifted` on are of the latest part.
    std::vector<Voxel> corners;
    std::size_t sifted = 0;
    std::vector<ValueSums> values;

    /// Only the ends of a row can be corners, unless the slices lie across the rows.
    void addCorners(const Voxel& first, Index length, int across) {
        if (across == 0) {
            for (Index x = 0; x < length; ++x) {
                corners.push_back({first[0] + x, first[1], first[2]});
            }
            return;
        }
        const auto isInRow = [&](std::size_t back) {
            return corners.size() >= sifted + back &&
                   corners[corners.size() - back][1] == first[1] &&
                   corners[corners.size() - back][2] == first[2];
        };
        if (!isInRow(1)) {
            corners.push_back(first);
        } else if (isInRow(2)) {
            corners.pop_back();
        }
        if (const Voxel last{first[0] + length - 1, first[1], first[2]}; last != corners.back()) {
            corners.push_back(last);
        }
    }

    void sift(int across) {
        const auto slice = [across](const Voxel& own) { return own[across]; };
        std::ranges::stable_sort(corners, {}, slice);
        std::vector<Voxel> kept;
        for (auto first = corners.begin(), end = first; first != corners.end(); first = end) {
            end = std::ranges::upper_bound(first, corners.end(), slice(*first), {}, slice);
            const std::vector<Voxel> ring = hullInSlice({first, end}, across);
            kept.insert(kept.end(), ring.begin(), ring.end());
        }
        corners = std::move(kept);
        sifted = corners.size();
    }
};

class Measuring {
public:
    Measuring(const LabelParts& parts, const MeasureRequest& request)
        : parts_(parts), request_(request) {}

    std::vector<LabelMeasures> run(const Device& device) && {
        parts_(device.share(0, 0.2), {},
               [&](const Device&, const LabelPart& part) { addRanges(part); });
        if (hasShapes() || (!all_.empty() && !all_.front().spreads.empty())) {
            parts_(device.share(0.2, 0.9), reach(),
                   [&](const Device& own, const LabelPart& part) { addSums(own, part); });
        }
        if (!open_.empty()) {
            parts_(device.share(0.9, 1), {},
                   [&](const Device&, const LabelPart& part) { addLowerBits(part); });
        }
        for (const auto& [label, open] : open_) {
            takeValues(open, all_[numbers_.at(label)]);
        }
        for (std::size_t i = 0; i < all_.size(); ++i) {
            all_[i].extent = places_[i].extent();
        }
        std::ranges::sort(all_, {}, &LabelMeasures::label);
        return std::move(all_);
    }

private:
    bool hasShapes() const { return !request_.steps.empty(); }
    int across() const { return request_.hullAcross.value_or(2); }

    Size3 reach() const {
        Size3 most{};
        for (const SurfaceStep& each : request_.steps) {
            std::ranges::transform(most, each.step, most.begin(),
                                   [](Index a, Index b) { return std::max(a, std::abs(b)); });
        }
        return most;
    }

    /// Calls `visit(channel, value)` for those of a run that count.
    template <class Visit>
    void forEachValue(const LabelPart& part, Index first, Index length, const Visit& visit) const {
        for (std::size_t channel = 0; channel < part.values.size(); ++channel) {
            const tally::Measured measured{part.values[channel], request_.skipsZeros};
            visitPixels(measured.pixels, [&](const auto* values) {
                for (const auto value : std::span(values + first, length)) {
                    if (measured.counts(static_cast<double>(value))) {
                        visit(channel, static_cast<double>(value));
                    }
                }
            });
        }
    }

    void addRanges(const LabelPart& part) {
        forEachRun(part, [&](Label label, const Voxel& first, Index index, Index length) {
            const auto [entry, isNew] = numbers_.try_emplace(label, all_.size());
            if (isNew) {
                all_.push_back(
                    {.label = label,
                     .spreads = std::vector(part.values.size(), Spread{NAN, NAN, NAN, NAN})});
                places_.emplace_back();
            }
            places_[entry->second].add(first, length);
            std::vector<Spread>& ranges = all_[entry->second].spreads;
            forEachValue(part, index, length, [&](std::size_t channel, double value) {
                ValueSums::widen(ranges[channel], value);
            });
        });
    }

    std::size_t numberOf(Label label) const {
        const auto found = numbers_.find(label);
        if (found == numbers_.end()) {
            throw Error("The labels changed while they were being measured.");
        }
        return found->second;
    }

    void addSums(const Device& device, const LabelPart& part) {
        std::vector<Label> met;
        forEachRun(part, [&](Label label, const Voxel& first, Index index, Index length) {
            const auto [entry, isNew] = open_.try_emplace(label);
            Open& open = entry->second;
            for (std::size_t i = 0; isNew && i < part.values.size(); ++i) {
                open.values.emplace_back(all_[numberOf(label)].spreads[i], request_.shares);
            }
            if (open.corners.size() == open.sifted) {
                met.push_back(label);
            }
            open.voxels += length;
            open.products.add(first, length);
            open.addCorners(first, length, across());
            forEachValue(part, index, length, [&](std::size_t channel, double value) {
                open.values[channel].add(value);
            });
        });
        const double unit = hasShapes() && !met.empty() ? addSurfaces(device, part, met) : 0;
        std::vector<std::uint8_t> isDone(met.size());
        parallelFor(device.cpu().share(1, 1), std::ssize(met), 4096, [&](Index begin, Index end) {
            for (Index i = begin; i < end; ++i) {
                isDone[i] = settle(met[i], unit) ? 1 : 0;
            }
        });
        for (std::size_t i = 0; i < met.size(); ++i) {
            if (isDone[i] != 0) {
                open_.erase(met[i]);
            }
        }
    }

    /// Returns the area that the sums count in.
    double addSurfaces(const Device& device, const LabelPart& part, const std::vector<Label>& met) {
        const Size3 size = part.box.size();
        const Buffer onCard =
            device.isCuda() ? device.upload(part.labels.data,
                                            part.labels.count * bytesPerPixel(part.labels.type))
                            : Buffer();
        LabelMap map{
            {onCard ? onCard.data() : part.labels.data, part.labels.type, part.labels.count},
            size,
            std::ranges::max(met)};
        Buffer compact;
        std::vector<Label> present;
        const bool isUsable =
            (map.labels.type == PixelType::UInt32 || map.labels.type == PixelType::UInt8) &&
            map.count <= map.labels.count / 8;
        if (!isUsable) {
            compact = device.allocate<Label>(part.labels.count);
            present = compactLabels(device.share(0, 0.2), map.labels, size, compact.data<Label>());
            map = {{compact.data(), PixelType::UInt32, part.labels.count},
                   size,
                   static_cast<Label>(present.size() - 1)};
        }
        const auto [unit, sums] =
            surfaceSumsOf(device.share(0.2, 1), map, request_.steps, part.core.from(part.box.low));
        for (const Label label : met) {
            open_.at(label).surface +=
                sums[isUsable ? label : std::ranges::lower_bound(present, label) - present.begin()];
        }
        return unit;
    }

    /// At the end of a part. Returns whether no more is needed of the object.
    bool settle(Label label, double surfaceUnit) {
        Open& open = open_.at(label);
        const std::size_t number = numberOf(label);
        open.sift(across());
        if (open.voxels < places_[number].voxels) {
            return false;
        }
        LabelMeasures& own = all_[number];
        own.covariance = open.products.covariance(places_[number]);
        own.surface = surfaceUnit * static_cast<double>(open.surface);
        own.longest = longestAmong(open.corners, request_.spacing);
        if (request_.hullAcross) {
            own.convexity =
                convexityOf(open.corners, request_.spacing, across(), request_.size[2] > 1);
        }
        bool needsMore = false;
        for (ValueSums& values : open.values) {
            needsMore = values.aimAt(request_.shares) || needsMore;
        }
        if (!needsMore) {
            takeValues(open, own);
        }
        return !needsMore;
    }

    void addLowerBits(const LabelPart& part) {
        forEachRun(part, [&](Label label, const Voxel&, Index index, Index length) {
            if (const auto found = open_.find(label); found != open_.end()) {
                forEachValue(part, index, length, [&](std::size_t channel, double value) {
                    found->second.values[channel].addAgain(value);
                });
            }
        });
    }

    void takeValues(const Open& open, LabelMeasures& own) const {
        for (std::size_t channel = 0; channel < open.values.size(); ++channel) {
            own.spreads[channel] = open.values[channel].spread();
            for (const double share : request_.shares) {
                own.quantiles.push_back(open.values[channel].quantile(share));
            }
        }
    }

    const LabelParts& parts_;
    const MeasureRequest& request_;
    /// Each label's place in the two lists.
    std::unordered_map<Label, std::size_t> numbers_;
    std::vector<LabelMeasures> all_;
    std::vector<Places> places_;
    std::unordered_map<Label, Open> open_;
};

} // namespace
} // namespace part_sums

std::vector<Extent> extentsInParts(const Device& device, const LabelParts& parts, Label count) {
    using namespace part_sums;
    std::vector<Places> places(count + std::size_t{1});
    parts(device, {}, [&](const Device&, const LabelPart& part) {
        forEachRun(part, [&](Label label, const Voxel& first, Index, Index length) {
            places.at(label).add(first, length);
        });
    });
    std::vector<Extent> extents(places.size());
    std::ranges::transform(places, extents.begin(), &Places::extent);
    return extents;
}

std::vector<LabelMeasures> measureInParts(const Device& device, const LabelParts& parts,
                                          const MeasureRequest& request) {
    return part_sums::Measuring(parts, request).run(device);
}

} // namespace voxcaliper::kernels
