#include "engine/io/dicom/series.h"
#include "kernels/runtime/parallel.h"

namespace voxcaliper::io {

namespace {

double valueOf(const ValueMapping& mapping, double stored) {
    for (const ValueRule& rule : mapping.rules) {
        if (stored >= rule.first && stored <= rule.last) {
            const auto lastEntry = static_cast<double>(std::ssize(rule.table) - 1);
            return rule.table.empty() ? stored * rule.slope + rule.intercept
                                      : rule.table[static_cast<std::size_t>(std::clamp(
                                            stored - rule.firstInTable, 0.0, lastEntry))];
        }
    }
    return std::numeric_limits<double>::quiet_NaN();
}

/// Whether one line maps every stored value in the range.
bool isLineOver(const ValueMapping& mapping, const kernels::Statistics& range) {
    const ValueRule& rule = mapping.rules.front();
    return rule.table.empty() && rule.first <= range.minimum && rule.last >= range.maximum;
}

template <class To, class From>
ChannelPtr mappedTo(const From* values, const Buffer& stored, const Slices& slices,
                    const kernels::Statistics& range) {
    const Index count = stored.bytes() / Index{sizeof(From)};
    const Index sliceVoxels = count / std::ssize(slices);
    // In place where it can be, which keeps a CT at its own size in memory.
    const bool isInPlace =
        sizeof(To) == sizeof(From) && std::is_integral_v<To> && std::is_integral_v<From>;
    const Buffer output = isInPlace ? stored : Device().allocate<To>(count);
    parallelFor({}, std::ssize(slices), sliceVoxels, [&](Index begin, Index end) {
        for (Index z = begin; z < end; ++z) {
            const auto apply = [&](const auto& map) {
                std::transform(values + z * sliceVoxels, values + (z + 1) * sliceVoxels,
                               output.data<To>() + z * sliceVoxels,
                               [&](From value) { return static_cast<To>(map(value)); });
            };
            const ValueMapping& mapping = slices[z].mapping();
            if (const ValueRule& line = mapping.rules.front(); isLineOver(mapping, range)) {
                apply([slope = line.slope, intercept = line.intercept](From value) {
                    return value * slope + intercept;
                });
            } else {
                apply([&](From value) { return valueOf(mapping, value); });
            }
        }
    });
    return std::make_shared<Channel>(output, pixelTypeOf<To>());
}

/// What the slices' mappings do to a range of stored values.
struct MappingTraits {
    bool areLines = true;
    bool isIdentity = true;
    bool isWhole = true;
    double reach = 0;
};

MappingTraits mappingTraitsOf(const Slices& slices, const kernels::Statistics& range,
                              bool isStoredWhole) {
    MappingTraits traits{.isWhole = isStoredWhole};
    auto& [areLines, isIdentity, isWhole, reach] = traits;
    for (const DicomSlice& slice : slices) {
        const ValueRule& line = slice.mapping().rules.front();
        areLines = areLines && isLineOver(slice.mapping(), range);
        isIdentity = isIdentity && line.slope == 1 && line.intercept == 0;
        isWhole = isWhole && line.slope == std::floor(line.slope) &&
                  line.intercept == std::floor(line.intercept);
        for (const double value : {range.minimum, range.maximum}) {
            reach = std::max(reach, std::abs(value * line.slope + line.intercept + 0.5));
        }
    }
    return traits;
}

} // namespace

std::optional<StoredType> mappedTypeOf(StoredType stored, ValueRange range, const Slices& slices) {
    kernels::Statistics widest{};
    widest.minimum = range.low;
    widest.maximum = range.high;
    const MappingTraits traits = mappingTraitsOf(slices, widest, true);
    if (!traits.isWhole) {
        return StoredType{StoredType::Real, 4};
    }
    if (traits.areLines && (traits.isIdentity || traits.reach <= 0x1p15)) {
        return traits.isIdentity ? stored : StoredType{StoredType::Signed, 2};
    }
    return std::nullopt;
}

ChannelPtr mappedBySlice(const ChannelPtr& stored, const Slices& slices,
                         std::vector<std::string>& notices) {
    const kernels::Statistics range = kernels::statistics({}, stored->pixels({}));
    const auto [areLines, isIdentity, isWhole, reach] =
        mappingTraitsOf(slices, range, isInteger(stored->type()));
    if (areLines && isIdentity) {
        return stored;
    }
    ChannelPtr mapped = visitPixels(stored->pixels({}), [&]<class T>(const T* values) {
        using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
        if (!areLines || !isWhole || reach > 0x1p31) {
            return mappedTo<Real>(values, stored->onHost(), slices, range);
        }
        return reach > 0x1p15 ? mappedTo<std::int32_t>(values, stored->onHost(), slices, range)
                              : mappedTo<std::int16_t>(values, stored->onHost(), slices, range);
    });
    if (!areLines && kernels::statistics({}, mapped->pixels({})).count < range.count) {
        notices.emplace_back(
            "Stored values that its Real World Value Mapping does not cover have no value (NaN).");
    }
    return mapped;
}

ValueRange paddingOf(const DicomSlice& slice) {
    const std::vector<double>& stored = slice.file->header.padding;
    if (stored.empty() || slice.file->header.samples > 1) {
        return {infinity, -infinity};
    }
    const double one = valueOf(slice.mapping(), stored.front());
    const double other = valueOf(slice.mapping(), stored.back());
    return {std::min(one, other), std::max(one, other)};
}

} // namespace voxcaliper::io
