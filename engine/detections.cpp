#include "engine/detections.h"

#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/json.h"
#include "kernels/suppress/suppress.h"

#include <fmt/format.h>

#include <unordered_map>

namespace voxcaliper {

namespace {

bool fitsFloat(const Json& value) {
    return value.is_number() && std::abs(value.get<double>()) < 1e38;
}

class DetectionParser {
public:
    void add(const Json& record) {
        if (std::ssize(all_.records) == kernels::maxShapes) {
            throw Error("It is past the limit of 10 million boxes.");
        }
        expect(record.is_object(), "is not an object");
        const Json& box = member(record, "bbox");
        expect(box.is_array() && box.size() == 4 && std::ranges::all_of(box, fitsFloat),
               "has a \"bbox\" that is not four finite numbers");
        expect(fitsFloat(member(record, "score")), "has a \"score\" that is not a finite number");
        const auto [x, y, width, height] = box.get<std::array<double, 4>>();
        for (const double corner : {x, y, x + width, y + height}) {
            all_.corners.push_back(static_cast<float>(corner));
        }
        if ((width <= 0 || height <= 0) && flatCount_++ == 0) {
            firstFlat_ = all_.records.size();
        }
        const std::string image = idOf(record, "image_id");
        all_.images.push_back(numberOf(image, imageNumbers_));
        all_.groups.push_back(numberOf(image + ',' + idOf(record, "category_id"), groupNumbers_));
        all_.scores.push_back(record["score"]);
        all_.records.push_back(record.dump());
    }

    Detections finish() && {
        if (flatCount_ > 0) {
            all_.notices.push_back(fmt::format(
                "Boxes with no width or height overlap nothing: {}, the first being record {}.",
                flatCount_, firstFlat_));
        }
        return std::move(all_);
    }

private:
    using Numbering = std::unordered_map<std::string, std::int32_t>;

    static std::int32_t numberOf(const std::string& id, Numbering& numbers) {
        return numbers.try_emplace(id, static_cast<std::int32_t>(numbers.size())).first->second;
    }

    void expect(bool holds, std::string_view fault) const {
        if (!holds) {
            throw Error(
                fmt::format("Its record {}, counted from 0, {}.", all_.records.size(), fault));
        }
    }

    const Json& member(const Json& record, const char* key) const {
        if (!record.contains(key)) {
            expect(false, fmt::format("has no \"{}\"", key));
        }
        return record[key];
    }

    /// 7 and 7.0 are one id, as they are to Python.
    std::string idOf(const Json& record, const char* key) const {
        const Json& id = member(record, key);
        expect(id.is_number() || id.is_string(), "has an id that is neither a number nor text");
        const double number = id.is_number_float() ? id.get<double>() : 0.5;
        return number == std::floor(number) ? fmt::format("{:.0f}", number + 0.0) : id.dump();
    }

    Detections all_;
    Numbering imageNumbers_;
    Numbering groupNumbers_;
    Index flatCount_ = 0;
    std::size_t firstFlat_ = 0;
};

} // namespace

Detections parseDetections(std::string_view text) {
    using Event = Json::parse_event_t;
    DetectionParser parser;
    // Records are taken as they end, so that the file is never in memory as a tree.
    parseJson(text, [&](int depth, Event event, const Json& parsed) {
        if (depth == 0 && (event == Event::object_start || event == Event::value)) {
            throw Error("It is not a list of records, as COCO results are.");
        }
        const bool isRecord =
            depth == 1 && event != Event::object_start && event != Event::array_start;
        if (isRecord) {
            parser.add(parsed);
        }
        return !isRecord;
    });
    return std::move(parser).finish();
}

Detections readDetections(const std::filesystem::path& path) {
    return io::namingTheFile("open", path, [&] { return parseDetections(readJsonText(path)); });
}

std::vector<std::int32_t> survivorsOf(const Detections& detections, const DetectionFilter& filter,
                                      const Device& device) {
    // Ranks stand in for the scores, which float32 could round to ties. The kernel drops NaN.
    std::vector<double> sorted = detections.scores;
    std::ranges::sort(sorted);
    std::vector<float> scores(sorted.size());
    std::ranges::transform(detections.scores, scores.begin(), [&](double score) {
        return score >= filter.minScore
                   ? static_cast<float>(std::ranges::lower_bound(sorted, score) - sorted.begin())
                   : NAN;
    });
    const kernels::Shapes boxes{
        kernels::ShapeKind::Box2D, std::ssize(scores), detections.corners.data(), scores.data(),
        (filter.isClassAgnostic ? detections.images : detections.groups).data()};
    std::vector<std::int32_t> places;
    std::vector<Index> taken(scores.size());
    for (const std::int32_t place :
         kernels::suppressOnHost(device, boxes, {static_cast<float>(filter.maxOverlap)}).kept) {
        if (taken[detections.images[place]]++ < filter.mostPerImage) {
            places.push_back(place);
        }
    }
    std::ranges::sort(places);
    return places;
}

void writeDetections(const std::filesystem::path& path, const Detections& detections,
                     const std::vector<std::int32_t>& places) {
    io::replaceFile(path, [&](std::ostream& file) {
        file << '[';
        for (const std::int32_t place : places) {
            file << (place == places.front() ? "\n" : ",\n") << detections.records[place];
        }
        file << "\n]\n";
    });
}

} // namespace voxcaliper
