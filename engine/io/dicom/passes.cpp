#include "engine/io/dicom/series.h"

#include <ranges>

namespace voxcaliper::io {

namespace {

/// Along the normal of `model`; for frames that are not placed, their layer.
double heightOf(const DicomSlice& slice, const DicomFrame& model) {
    const Vec3 normal = cross(model.across, model.down);
    return model.isPlaced ? dot(slice.frame().position, normal) / length(normal)
                          : slice.frame().layer;
}

/// Frames that are no farther apart than this share a position.
double samePlaceFor(const DicomFrame& frame) {
    return std::min(positionRounding, frame.spacing[0] > 0 ? 0.05 * frame.spacing[0] : 1);
}

/// In the order of their keys.
template <class Key>
std::vector<Slices> groupedBy(const Slices& slices, const Key& keyOf) {
    std::map<decltype(keyOf(slices.front())), Slices> groups;
    for (const DicomSlice& slice : slices) {
        groups[keyOf(slice)].push_back(slice);
    }
    const auto values = std::views::values(groups);
    return {values.begin(), values.end()};
}

/// The heights that one pass has covered so far, with each slice's thickness.
class Coverage {
public:
    explicit Coverage(const DicomFrame& model) : model_(&model) {}

    void add(const Slices& slices) {
        for (const DicomSlice& slice : slices) {
            thicknesses_.emplace(heightOf(slice, *model_), slice.frame().thickness);
        }
    }

    /// Whether it shows tissue that the pass has shown. Slices may overlap where two runs only
    /// meet, as a helical scan's do, and so may a lone one that has its own acquisition number.
    bool repeats(const DicomSlice& slice, bool isLone) const {
        const double height = heightOf(slice, *model_);
        const double tolerance = samePlaceFor(*model_);
        const auto above = thicknesses_.lower_bound(height - tolerance);
        if (above != thicknesses_.end() && above->first <= height + tolerance) {
            return true;
        }
        if (isLone || above == thicknesses_.end() || above == thicknesses_.begin()) {
            return false;
        }
        const auto below = std::prev(above);
        const auto nearer = height - below->first < above->first - height ? below : above;
        const double thickness = (nearer->second + slice.frame().thickness) / 2;
        const double step = above->first - below->first;
        const double distance = std::abs(nearer->first - height);
        // With no thickness, two runs are one only where they interleave evenly.
        return thickness > 0 ? distance < 0.75 * thickness
                             : distance < 0.2 * step && step <= 1.5 * stepNear(below, above);
    }

private:
    using Entry = std::map<double, double>::const_iterator;

    double stepNear(Entry below, Entry above) const {
        if (below != thicknesses_.begin()) {
            return below->first - std::prev(below)->first;
        }
        const auto next = std::next(above);
        return next == thicknesses_.end() ? above->first - below->first
                                          : next->first - above->first;
    }

    const DicomFrame* model_;
    std::map<double, double> thicknesses_;
};

bool isEvenRun(const Slices& slices) {
    const std::vector<Slices> positions = byPosition(slices);
    const DicomFrame& model = slices.front().frame();
    std::vector<double> gaps;
    for (std::size_t i = 1; i < positions.size(); ++i) {
        gaps.push_back(heightOf(positions[i].front(), model) -
                       heightOf(positions[i - 1].front(), model));
    }
    return !gaps.empty() && std::ranges::max(gaps) < 2.5 * std::ranges::min(gaps);
}

/// Each group joins the pass before it, unless it repeats some of that.
std::vector<Slices> joinedIntoPasses(const std::vector<Slices>& groups) {
    const DicomFrame& model = groups.front().front().frame();
    std::vector<Slices> passes(1);
    Coverage covered(model);
    for (const Slices& group : groups) {
        if (std::ranges::any_of(group, [&](const DicomSlice& slice) {
                return covered.repeats(slice, group.size() == 1);
            })) {
            passes.emplace_back();
            covered = Coverage(model);
        }
        covered.add(group);
        passes.back().insert(passes.back().end(), group.begin(), group.end());
    }
    if (passes.size() == 1 || std::ranges::all_of(passes, isEvenRun)) {
        return passes;
    }
    // Ragged passes with no position in common are one scan of slices that overlap, as a PET's do.
    auto joined = std::views::join(passes);
    const Slices all(joined.begin(), joined.end());
    return byPosition(all).size() == all.size() ? std::vector<Slices>{all} : passes;
}

bool holdsWholeTimePoints(const Slices& slices) {
    const std::vector<Slices> positions = byPosition(slices);
    return positions.front().size() > 1 && slices.front().file->header.modality != "RTDOSE" &&
           std::ranges::all_of(positions, [&](const Slices& repeats) {
               return repeats.size() == positions.front().size();
           });
}

/// By the first of these keys that tells any passes apart.
std::vector<Slices> passesOfOneKind(const Slices& slices) {
    if (slices.front().file->header.isFilm || holdsWholeTimePoints(slices)) {
        return {slices};
    }
    using Key = std::tuple<std::string, double, double>;
    using KeyOf = Key (*)(const DicomFrame&);
    static constexpr std::array<KeyOf, 6> keys{
        [](const DicomFrame& frame) -> Key { return {frame.stack, 0, 0}; },
        [](const DicomFrame& frame) -> Key { return {"", std::round(100 * frame.thickness), 0}; },
        [](const DicomFrame& frame) -> Key {
            return {"", frame.order.temporalPosition, frame.order.echo};
        },
        [](const DicomFrame& frame) -> Key { return {"", frame.order.acquisition, 0}; },
        [](const DicomFrame& frame) -> Key { return {"", frame.order.phase, frame.order.seconds}; },
        [](const DicomFrame& frame) -> Key {
            return {"", frame.order.acquisition, frame.order.instance};
        }};
    for (const KeyOf keyOf : keys) {
        const std::vector<Slices> passes = joinedIntoPasses(
            groupedBy(slices, [&](const DicomSlice& slice) { return keyOf(slice.frame()); }));
        // Shreds are what a wrong key makes of time points that lack a slice.
        if (passes.size() == 1 ||
            std::ranges::count(passes, 1, &Slices::size) > (keyOf == keys.back() ? 0 : 1)) {
            continue;
        }
        std::vector<Slices> all;
        for (const Slices& pass : passes) {
            std::ranges::move(passesOfOneKind(pass), std::back_inserter(all));
        }
        return all;
    }
    return {slices};
}

} // namespace

std::vector<Slices> byPosition(Slices slices) {
    const DicomFrame& model = slices.front().frame();
    const bool isFilm = slices.front().file->header.isFilm;
    const auto height = [&](const DicomSlice& slice) {
        return isFilm ? 0 : heightOf(slice, model);
    };
    std::ranges::stable_sort(slices, {}, height);
    std::vector<Slices> positions;
    for (const DicomSlice& slice : slices) {
        if (positions.empty() ||
            height(slice) - height(positions.back().front()) > samePlaceFor(model)) {
            positions.emplace_back();
        }
        positions.back().push_back(slice);
    }
    for (Slices& repeats : positions) {
        // Clock times with no date, or with the series' date, run backwards at midnight.
        const auto [earliest, latest] =
            std::ranges::minmax(repeats | std::views::transform([](const DicomSlice& slice) {
                                    return slice.frame().order.seconds;
                                }));
        const bool trustsClock = latest - earliest < 20 * 3600;
        std::ranges::stable_sort(repeats, {}, [&](const DicomSlice& slice) {
            FrameOrder order = slice.frame().order;
            order.seconds = trustsClock ? order.seconds : 0;
            return order;
        });
    }
    return positions;
}

std::vector<Slices> separatePasses(const Slices& slices) {
    const auto objectOf = [](const DicomSlice& slice) {
        const DicomHeader& header = slice.file->header;
        return !header.standsAlone               ? std::string()
               : header.concatenationUid.empty() ? slice.file->path.string()
                                                 : header.concatenationUid;
    };
    std::vector<Slices> passes;
    for (const Slices& object : groupedBy(slices, objectOf)) {
        const DicomHeader& header = object.front().file->header;
        if (header.isTiled()) {
            passes.push_back(object);
            continue;
        }
        // Files with no positions cannot show that they repeat each other, except by these keys.
        const bool isNumbered = !object.front().frame().isPlaced && header.frames.size() == 1;
        std::vector<Slices> kinds = groupedBy(object, [&](const DicomSlice& slice) {
            const DicomFrame& frame = slice.frame();
            return std::tuple(frame.variant, isNumbered ? frame.order.echo : 0,
                              isNumbered ? frame.order.temporalPosition : 0);
        });
        if (isNumbered) {
            std::ranges::move(kinds, std::back_inserter(passes));
            continue;
        }
        for (const Slices& kind : header.isFilm ? kinds : joinedIntoPasses(kinds)) {
            std::ranges::move(passesOfOneKind(kind), std::back_inserter(passes));
        }
    }
    return passes;
}

} // namespace voxcaliper::io
