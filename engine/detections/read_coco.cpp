#include "engine/annotations/records.h"
#include "engine/detections/builder.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/platform.h"
#include "kernels/suppress/suppress.h"

#include <fmt/format.h>

#include <unordered_map>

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
    /// Of an oriented box, or of a true mask that could be one.
    kernels::Ring corners;
    /// What is wrong with all of it, and with its mask alone.
    std::exception_ptr fault;
    std::string maskFault;
};

Json recordIn(std::string_view text) {
    Json record = parseJsonWithNonFinite(text);
    records::readMeasuresAsNumbers(record);
    return record;
}

/// "7" is the id 7 where there is one, before it is the image 7.png.
std::string idIn(const Json& value, const auto& isKnown) {
    const std::optional<Index> number =
        value.is_string() ? records::wholeNumberOf(value) : std::nullopt;
    return number && isKnown(std::to_string(*number)) ? std::to_string(*number)
                                                      : records::idOf(value);
}

DetectedBox boxIn(const Json& numbers) {
    const auto isNumberOrNan = [](const Json& own) { return own.is_number() || own.is_null(); };
    if (!numbers.is_array() || numbers.size() != 4 ||
        !std::ranges::all_of(numbers, isNumberOrNan)) {
        throw Error("a box that is not four finite numbers");
    }
    if (!records::isNumbers(numbers)) {
        throw Unusable("a box that is not four finite numbers");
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
    const Shape shape = records::shapeOf(record, frame);
    const Slices voxels = shape.voxels(frame);
    if (const Polygon& rings = shape.polygon();
        rings.size() == 1 &&
        (rings[0].size() == 4 || (rings[0].size() == 5 && rings[0][4] == rings[0][0]))) {
        parsed.corners.assign(rings[0].begin(), rings[0].begin() + 4);
    }
    parsed.size = frame;
    parsed.object.isMaskUnbounded = !segmentation.is_object() && image.size[0] == 0;
    parsed.object.mask = voxels.empty() ? std::make_shared<const Runs>() : voxels.begin()->second;
}

void readShape(const Json& record, const Builder& builder, Parsed& parsed) {
    Detection& object = parsed.object;
    const Json& box = member(record, "bbox");
    if (records::isBoxAlone(record)) {
        parsed.corners = records::turnedBoxOf(record);
        object.box = parsed.corners.empty() ? boxIn(box) : DetectedBox();
        return;
    }
    object.box = box.empty() ? DetectedBox() : boxIn(box);
    const DetectedImage* known = builder.findImage(parsed.imageId);
    try {
        readMask(record, known != nullptr ? *known : DetectedImage(), parsed);
    } catch (const Error& cause) {
        if (box.empty()) {
            throw;
        }
        parsed.maskFault = cause.what();
    }
    if (box.empty()) {
        const auto [x, y, width, height] = kernels::boxOf(*object.mask, parsed.size[1]);
        object.box = {asPoint({x, y, 0}), asPoint({width, height, 1})};
        object.sizes = sizesOf(static_cast<double>(kernels::areaOf(*object.mask)));
    }
}

Parsed parseRecord(const Json& record, Side side, const Builder& builder) {
    Parsed parsed{.imageId =
                      idIn(member(record, "image_id"),
                           [&](const std::string& id) { return builder.findImage(id) != nullptr; }),
                  .categoryId = idIn(member(record, "category_id"),
                                     std::bind_front(&Builder::knowsCategory, &builder))};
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
        readShape(record, builder, parsed);
        if (side == Side::Truth) {
            const Json& area = member(record, "area");
            object.sizes = area.is_number() ? sizesOf(area.get<double>()) : 0;
            object.isCrowd = records::isCrowd(record);
        } else if (const Json& score = member(record, "score"); score.is_number()) {
            object.score = score.get<double>();
        } else if (score.is_null() && record.contains("score")) {
            object.score = NAN;
        } else {
            throw Error("no number as its \"score\"");
        }
    } catch (const Error&) {
        parsed.fault = std::current_exception();
    }
    return parsed;
}

void addRecord(Builder& builder, Side side, Parsed& parsed, Index place,
               const std::function<std::string()>& name) {
    const auto make = [&] {
        if (parsed.fault) {
            std::rethrow_exception(parsed.fault);
        }
        DetectionSet& set = builder.set();
        Detection& object = parsed.object;
        object.record = static_cast<std::int32_t>(place);
        object.image = builder.image(parsed.imageId);
        object.category = builder.category(parsed.categoryId);
        if (!parsed.corners.empty() && !object.mask) {
            builder.turn(side, object, parsed.corners);
        } else if (!parsed.corners.empty() && side == Side::Truth) {
            builder.offerCorners(object, parsed.corners);
        }
        DetectedImage& image = set.images[object.image];
        const bool hasSize = object.mask && !object.isMaskUnbounded;
        image.size = hasSize && image.size[0] == 0 ? parsed.size : image.size;
        if (hasSize && parsed.size != image.size) {
            object.mask.reset();
            parsed.maskFault = "a mask of another size than its image's";
        }
        std::string& first = (side == Side::Truth ? set.truths : set.found).firstMaskFault;
        if (!parsed.maskFault.empty() && first.empty() && object.category >= 0) {
            first = fmt::format("Their {} has {}.", name(), parsed.maskFault);
        }
        return std::move(object);
    };
    builder.add(side, make, name);
}

/// A repeated entry counts once.
template <class Entry>
std::vector<Entry> entriesOf(const Json& list, const char* nameKey, const auto& make) {
    std::vector<Entry> entries;
    for (std::unordered_map<std::string, std::string> names; const Json& record : list) {
        const std::string id = records::idOf(member(record, "id"));
        const std::string name = records::textOf(member(record, nameKey));
        if (id.empty()) {
            continue;
        }
        if (names.emplace(id, name).second) {
            entries.push_back(make(id, record));
        } else if (names.at(id) != name) {
            throw Error(fmt::format("Both \"{}\" and \"{}\" have the id {}, so their objects "
                                    "cannot be told apart. Give each its own id.",
                                    names.at(id), name, id));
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

void addRecords(Builder& builder, std::string_view text, const Device& cpu) {
    constexpr Index recordsAtOnce = 1 << 15;
    const auto texts = elementsOfJsonList(text);
    if (!texts) {
        parseJsonWithNonFinite(text);
        throw Error("It is not a list of records, so it is not a COCO results file. Check that the "
                    "detections and the ground truth are not swapped.");
    }
    const Index count = std::ssize(*texts);
    if (count > kernels::maxShapes) {
        throw Error("It has more boxes than the limit of 10 million. Split it into smaller files.");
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
            parseJsonWithNonFinite(text); // Names the line.
            throw;
        }
        for (Index place = first; Parsed& parsed : block) {
            addRecord(builder, Side::Results, parsed, place,
                      [&] { return fmt::format("record {}", place); });
            ++place;
        }
    }
    for (const std::string_view own : *texts) {
        builder.set().records.push_back(
            {static_cast<std::size_t>(own.data() - text.data()), own.size()});
    }
}

void addPlainBoxes(Builder& builder, const std::vector<PlainBox>& boxes, const Device& cpu) {
    std::unordered_map<Index, std::int32_t> images;
    std::unordered_map<Index, std::int32_t> categories;
    // One that is not listed is asked for again, so that each is counted.
    const auto placeOf = [](auto& known, Index id, const auto& find) {
        const auto found = known.find(id);
        return found != known.end() && found->second >= 0 ? found->second
                                                          : known[id] = find(std::to_string(id));
    };
    std::int32_t place = 0;
    const std::function<std::string()> name = [&] { return fmt::format("record {}", place); };
    const std::function<Detection()> make = [&]() -> Detection {
        const PlainBox& own = boxes[place];
        return {.box = {{own.box[0], own.box[1], 0}, {own.box[2], own.box[3], 1}},
                .score = own.score,
                .image = placeOf(images, own.imageId,
                                 [&](const std::string& id) { return builder.image(id); }),
                .category = placeOf(categories, own.categoryId,
                                    [&](const std::string& id) { return builder.category(id); }),
                .record = place};
    };
    builder.set().found.all.reserve(boxes.size());
    platform::preferHugePages(builder.set().found.all.data(),
                              std::ssize(boxes) * Index{sizeof(Detection)});
    builder.set().records.reserve(boxes.size());
    for (; place < std::ssize(boxes); ++place) {
        if (place % (1 << 16) == 0) {
            cpu.checkpoint(place / static_cast<double>(boxes.size()));
        }
        builder.add(Side::Results, make, name);
        builder.set().records.push_back(boxes[place].text);
    }
}

} // namespace

void addCocoTruth(Builder& builder, std::string_view text) {
    Json file = parseJsonWithNonFinite(text);
    records::readFileAsNumbers(file);
    const Json& annotations = member(file, "annotations");
    if (!member(file, "images").is_array() || !member(file, "categories").is_array() ||
        !(annotations.is_array() || annotations.is_null())) {
        throw Error("It is not a COCO instances file, which has lists of \"images\", "
                    "\"annotations\" and \"categories\".");
    }
    builder.list(entriesOf<DetectedImage>(file["images"], "file_name", listedImage),
                 entriesOf<DetectedClass>(file["categories"], "name", listedClass));
    for (Index place = 0; const Json& record : annotations) {
        Parsed parsed = parseRecord(record, Side::Truth, builder);
        addRecord(builder, Side::Truth, parsed, place, [&] {
            const std::string id = records::idOf(member(record, "id"));
            return id.empty() ? fmt::format("record {}", place) : "id " + id;
        });
        ++place;
    }
}

void addCocoResults(Builder& builder, std::string text,
                    const std::optional<std::vector<PlainBox>>& plain, const Device& cpu) {
    if (plain) {
        addPlainBoxes(builder, *plain, cpu);
    } else {
        addRecords(builder, text, cpu);
    }
    builder.set().text = std::move(text);
}

} // namespace voxcaliper::detections
