#include "engine/annotations/records.h"
#include "engine/detections/builder.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"
#include "kernels/suppress/suppress.h"

#include <fmt/format.h>

#include <unordered_set>

namespace voxcaliper::detections {

namespace {

using records::member;

/// A record as far as it can be read without changing the builder.
struct Parsed {
    Detection object;
    std::string imageId;
    std::string categoryId;
    /// That its mask is scanned in.
    Size3 size{};
    /// What leaves out all of it, and its mask alone.
    std::string fault;
    std::string maskFault;
};

/// Of an element whose nesting is within the limit. Few need mending, so that is tried second.
Json recordIn(std::string_view text) {
    Json record = Json::parse(text, nullptr, false);
    return record.is_discarded() ? parseJson(withNullForNonFinite(text)) : std::move(record);
}

DetectedBox boxIn(const Json& numbers) {
    if (!records::isNumbers(numbers) || numbers.size() != 4) {
        throw Error("a box that is not four finite numbers");
    }
    const auto [x, y, width, height] = numbers.get<std::array<double, 4>>();
    return {{x, y, 0}, {width, height, 1}};
}

void readMask(const Json& record, const DetectedImage& image, Parsed& parsed) {
    const Json& segmentation = member(record, "segmentation");
    if (segmentation.is_object() && image.size[0] == 0) {
        parsed.size = records::sizeOfRunLengths(segmentation);
    }
    const Size3 frame = parsed.size[0] > 0 ? parsed.size : image.frame();
    const Slices voxels = records::shapeOf(record, frame).voxels(frame);
    parsed.size = frame;
    parsed.object.isMaskUnbounded = !segmentation.is_object() && image.size[0] == 0;
    parsed.object.mask = voxels.empty() ? std::make_shared<const Runs>() : voxels.begin()->second;
}

Parsed parseRecord(const Json& record, Side side, const Builder& builder) {
    Parsed parsed{.imageId = records::idOf(member(record, "image_id")),
                  .categoryId = records::idOf(member(record, "category_id"))};
    // Some detectors make up their ids, and name the file beside them.
    if (const Json& name = member(record, "file_name"); name.is_string() && side == Side::Results) {
        const DetectedImage* named = builder.findFile(name);
        parsed.imageId = named != nullptr ? named->id : parsed.imageId;
    }
    Detection& object = parsed.object;
    try {
        if (parsed.imageId.empty() || parsed.categoryId.empty()) {
            throw Error(parsed.imageId.empty() ? "no \"image_id\"" : "no \"category_id\"");
        }
        const Json& box = member(record, "bbox");
        const bool hasBox = !box.empty() || records::isBoxAlone(record);
        object.box = hasBox ? boxIn(box) : DetectedBox();
        if (!records::isBoxAlone(record)) {
            const DetectedImage* known = builder.findImage(parsed.imageId);
            try {
                readMask(record, known != nullptr ? *known : DetectedImage(), parsed);
            } catch (const Error& cause) {
                if (!hasBox) {
                    throw;
                }
                parsed.maskFault = cause.what();
            }
        }
        if (!hasBox) {
            const auto [x, y, width, height] = kernels::boxOf(*object.mask, parsed.size[1]);
            object.box = {asPoint({x, y, 0}), asPoint({width, height, 1})};
        }
        if (side == Side::Results) {
            const Json& score = member(record, "score");
            object.score = score.is_number() ? score.get<double>() : NAN;
        } else {
            object.isCrowd = records::isCrowd(record);
        }
    } catch (const Error& cause) {
        parsed.fault = cause.what();
    }
    return parsed;
}

void addRecord(Builder& builder, Side side, Parsed& parsed, Index place,
               const std::function<std::string()>& name) {
    const auto make = [&] {
        if (!parsed.fault.empty()) {
            throw Error(parsed.fault);
        }
        Detection& object = parsed.object;
        object.record = static_cast<std::int32_t>(place);
        object.image = builder.image(parsed.imageId);
        object.category = builder.category(parsed.categoryId);
        DetectedImage& image = builder.set().images[object.image];
        const bool hasSize = object.mask && !object.isMaskUnbounded;
        image.size = hasSize && image.size[0] == 0 ? parsed.size : image.size;
        if (hasSize && parsed.size != image.size) {
            object.mask.reset();
            parsed.maskFault = "a mask of another size than its image's";
        }
        if (!parsed.maskFault.empty()) {
            builder.count(fmt::format("{} that count by their box alone, for {}",
                                      side == Side::Truth ? "True objects" : "Detections",
                                      parsed.maskFault),
                          name);
        }
        return std::move(object);
    };
    builder.add(side, make, name);
}

/// The first of each id.
template <class Entry>
std::vector<Entry> entriesOf(const Json& list, const auto& make) {
    std::vector<Entry> entries;
    for (std::unordered_set<std::string> seen; const Json& record : list) {
        const std::string id = records::idOf(member(record, "id"));
        if (!id.empty() && seen.insert(id).second) {
            entries.push_back(make(id, record));
        }
    }
    return entries;
}

DetectedImage listedImage(const std::string& id, const Json& record) {
    DetectedImage image{id, records::textOf(member(record, "file_name"))};
    try {
        image.size = records::sizeOf(member(record, "width"), member(record, "height"));
    } catch (const Error&) {
        image.size = {}; // Boxes need none.
    }
    return image;
}

DetectedClass listedClass(const std::string& id, const Json& record) {
    const std::string name = records::textOf(member(record, "name"));
    return {id, name.empty() ? "class " + id : name};
}

} // namespace

void addCocoTruth(Builder& builder, std::string_view text) {
    const Json file = parseJson(withNullForNonFinite(text));
    const Json& annotations = member(file, "annotations");
    if (!member(file, "images").is_array() || !member(file, "categories").is_array() ||
        !(annotations.is_array() || annotations.is_null())) {
        throw Error("It is not COCO instances, with lists of \"images\", \"annotations\" and "
                    "\"categories\".");
    }
    builder.list(entriesOf<DetectedImage>(file["images"], listedImage),
                 entriesOf<DetectedClass>(file["categories"], listedClass));
    for (Index place = 0; const Json& record : annotations) {
        Parsed parsed = parseRecord(record, Side::Truth, builder);
        addRecord(builder, Side::Truth, parsed, place, [&] {
            const std::string id = records::idOf(member(record, "id"));
            return id.empty() ? fmt::format("record {}", place) : "id " + id;
        });
        ++place;
    }
}

void addCocoResults(Builder& builder, std::string_view text, const Device& cpu) {
    constexpr Index recordsAtOnce = 1 << 15;
    const auto texts = elementsOfJsonList(text);
    if (!texts) {
        parseJson(withNullForNonFinite(text));
        throw Error("It is not a list of records, as COCO results are.");
    }
    const Index count = std::ssize(*texts);
    if (count > kernels::maxShapes) {
        throw Error("It is past the limit of 10 million boxes.");
    }
    for (Index first = 0; first < count; first += recordsAtOnce) {
        const double share = static_cast<double>(first) / static_cast<double>(count);
        std::vector<Parsed> block(std::min(recordsAtOnce, count - first));
        try {
            parallelFor(
                cpu.share(share, share), std::ssize(block), 256, [&](Index begin, Index end) {
                    for (Index i = begin; i < end; ++i) {
                        block[i] =
                            parseRecord(recordIn((*texts)[first + i]), Side::Results, builder);
                    }
                });
        } catch (const Error&) {
            parseJson(withNullForNonFinite(text)); // Names the line.
            throw;
        }
        for (Index place = first; Parsed& parsed : block) {
            addRecord(builder, Side::Results, parsed, place,
                      [&] { return fmt::format("record {}", place); });
            ++place;
        }
    }
    builder.set().records.assign(texts->begin(), texts->end());
}

} // namespace voxcaliper::detections
