#include "engine/io/slicer_segments.h"

#include "engine/data/labels.h"
#include "engine/io/placement.h"
#include "engine/io/slicer_grid.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <charconv>
#include <set>
#include <sstream>

namespace voxcaliper::io {

namespace {

using Fields = std::map<std::string, std::string>;

constexpr const char* offsetKey = "Segmentation_ReferenceImageExtentOffset";
constexpr const char* parametersKey = "Segmentation_ConversionParameters";

Segment segmentFrom(Fields fields, int number, Index layers) {
    const auto take = [&](const char* key, const std::string& otherwise) {
        auto entry = fields.extract(key);
        return std::istringstream(entry ? entry.mapped() : otherwise);
    };
    // Before layers were shared, each segment had one to itself.
    Segment segment{.name = take("Name", fields["ID"]).str()};
    if (!(take("Layer", std::to_string(layers > 1 ? number : 0)) >> segment.layer) ||
        !(take("LabelValue", "1") >> segment.label) || segment.layer < 0 ||
        segment.layer >= layers || segment.label < 1) {
        throw Error(fmt::format(
            "Its segment {} has no valid layer and label value; save it again in 3D Slicer.",
            number));
    }
    auto& [red, green, blue] = segment.colour;
    std::string colour = take("Color", "").str();
    std::ranges::replace(colour, ',', colour.find('.') == std::string::npos ? '.' : ' ');
    if (!(std::istringstream(colour) >> red >> green >> blue)) {
        segment.colour = labelColour(number + 1);
    }
    for (double& part : segment.colour) {
        part = std::clamp(part, 0.0, 1.0);
    }
    fields.erase("Extent");
    segment.fields = std::move(fields);
    return segment;
}

std::optional<Geometry> namedGridOf(const Fields& fields, const Geometry& own) {
    return fields.contains(parametersKey) && own.spacingIsKnown[2]
               ? gridNamedIn(fields.at(parametersKey), own.unit)
               : std::nullopt;
}

/// The offset says which voxel of its image is the first that is stored. How far the image went on
/// is not known, but Slicer cuts off only background.
void padByOffset(const std::string& offset, Loaded& loaded) {
    std::istringstream numbers(offset);
    std::array<int, 3> first{};
    numbers >> first[0] >> first[1] >> first[2];
    if (first == std::array<int, 3>{}) {
        return;
    }
    const bool isVolume = loaded.image.geometry.isVolume() || first[2] != 0;
    pad(loaded.image, {std::max(first[0], 0), std::max(first[1], 0), std::max(first[2], 0)},
        {1, 1, isVolume ? 1 : 0});
    loaded.notices.emplace_back(
        "This segmentation was cut out of its image, so background was added around it. Open it "
        "with that image to put it on the image's voxel grid (--reference).");
}

void undoCropping(const Fields& fields, const std::optional<Geometry>& reference, Loaded& loaded) {
    Image& image = loaded.image;
    const auto moveToReference = [&] {
        const std::optional<Image> whole = reference ? uncropped(image, *reference) : std::nullopt;
        image = whole.value_or(image);
        return whole.has_value();
    };
    if (moveToReference()) {
        return;
    }
    if (const auto named = namedGridOf(fields, image.geometry);
        !named || !padToCover(image, *named)) {
        padByOffset(fields.contains(offsetKey) ? fields.at(offsetKey) : "", loaded);
    }
    makeUpright(loaded);
    moveToReference();
}

} // namespace

bool mayBeSlicerFields(const Fields& fields) {
    return std::ranges::any_of(
        fields, [](const auto& field) { return field.first.starts_with("Segment"); });
}

void applySlicerFields(const Fields& fields, const std::optional<Geometry>& reference,
                       Loaded& loaded) {
    Image& image = loaded.image;
    Segmentation segmentation;
    std::map<int, Fields> numbered;
    for (const auto& [key, value] : fields) {
        constexpr std::string_view prefix = "Segment";
        int number = 0;
        const auto [end, status] =
            std::from_chars(key.c_str() + (key.starts_with(prefix) ? prefix.size() : key.size()),
                            key.c_str() + key.size(), number);
        if (status == std::errc() && *end == '_' && number >= 0 && number < maxAxisLength) {
            numbered[number][end + 1] = value;
        } else if (!key.starts_with("NRRD_") && !key.starts_with("ITK_")) {
            segmentation.fields[key] = value;
        }
    }
    if (numbered.empty() && !fields.contains(offsetKey)) {
        return;
    }
    const bool isEmpty = voxelCount(image.geometry.size) == 1;
    const Index layers =
        isEmpty || image.channels.empty() ? maxAxisLength : std::ssize(image.channels);
    for (const auto& [number, own] : numbered) {
        segmentation.segments.push_back(segmentFrom(own, number, layers));
    }
    if (isEmpty) {
        image.geometry =
            reference.value_or(namedGridOf(fields, image.geometry).value_or(image.geometry));
        checkSize(image.geometry.size);
        image.channels = {std::make_shared<Channel>(
            Device().zeroedBytes(voxelCount(image.geometry.size)), PixelType::UInt8)};
        for (int label = 0; Segment& segment : segmentation.segments) {
            segment.layer = 0;
            segment.label = ++label;
        }
        loaded.notices.emplace_back("All of its segments are empty.");
    } else {
        undoCropping(fields, reference, loaded);
    }
    segmentation.fields[offsetKey] = "0 0 0";
    image.content = Content::Labels;
    image.segmentation = std::make_shared<Segmentation>(std::move(segmentation));
}

Fields slicerFieldsOf(const Image& labels, const Device& device) {
    Fields fields = labels.segmentation ? labels.segmentation->fields : Fields();
    fields.insert({{"Segmentation_ContainedRepresentationNames", "Binary labelmap|"},
                   {"Segmentation_MasterRepresentation", "Binary labelmap"},
                   {offsetKey, "0 0 0"}});
    if (fields.contains(parametersKey)) {
        fields[parametersKey] = namingGrid(fields[parametersKey], labels.geometry);
    }
    std::set<std::string> ids;
    for (int number = 0; const auto& [segment, voxels, low, high] : regionsOf(labels, device)) {
        Fields own = segment.fields;
        std::string& id = own["ID"];
        for (Index suffix = segment.label; id.empty() || !ids.insert(id).second; ++suffix) {
            id = fmt::format("Segment_{}", suffix);
        }
        own["Name"] = segment.name.empty() ? id : segment.name;
        own["Color"] = fmt::format("{:.6g} {:.6g} {:.6g}", segment.colour[0], segment.colour[1],
                                   segment.colour[2]);
        own["Layer"] = std::to_string(segment.layer);
        own["LabelValue"] = std::to_string(segment.label);
        own["Extent"] =
            fmt::format("{} {} {} {} {} {}", low[0], high[0], low[1], high[1], low[2], high[2]);
        for (const auto& [key, value] : own) {
            fields[fmt::format("Segment{}_{}", number, key)] = value;
        }
        ++number;
    }
    return fields;
}

} // namespace voxcaliper::io
