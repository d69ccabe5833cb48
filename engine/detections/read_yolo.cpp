#include "engine/annotations/names.h"
#include "engine/detections/builder.h"
#include "engine/detections/images.h"
#include "engine/detections/label_folder.h"
#include "engine/io/formats.h"
#include "engine/scoring/overlap.h"

#include <fmt/format.h>

namespace voxcaliper::detections {

namespace {

/// For each of the predictions' classes, the truth's number of that name, or -1.
std::vector<Index> numbersAmong(const std::vector<std::string>& truth,
                                const std::vector<std::string>& own) {
    std::unordered_map<std::string, Index> numbers;
    for (Index i = 0; i < std::ssize(truth); ++i) {
        numbers.emplace('=' + truth[i], i);
        numbers.emplace('~' + classKeyOf(truth[i]), i);
    }
    std::vector<Index> places;
    for (const std::string& name : own) {
        auto found = numbers.find('=' + name);
        found = found != numbers.end() ? found : numbers.find('~' + classKeyOf(name));
        places.push_back(found != numbers.end() ? found->second : -1);
    }
    if (std::ranges::max(places) < 0) {
        throw Error(fmt::format("None of its classes, such as \"{}\", is among those of the ground "
                                "truth, such as \"{}\". Use the same class names for both.",
                                own.front(), truth.front()));
    }
    return places;
}

DetectedBox boxAt(const kernels::Ring& centreAndSides) {
    const auto [x, y] = centreAndSides[0];
    const auto [width, height] = centreAndSides[1];
    return {{x - width / 2, y - height / 2, 0}, {width, height, 1}};
}

class YoloReader {
public:
    YoloReader(Builder& builder, Side side, const DetectionFiles& files,
               const std::filesystem::path& path)
        : builder_(builder), set_(builder.set()), side_(side), finder_(files),
          wantsAreas_(!files.truth.empty()), files_(labelFilesAt(path)),
          places_(placesAmong(set_.images, files_)),
          description_(yolo::descriptionNear(
              std::filesystem::is_directory(path) ? path : path.parent_path())) {}

    /// Returns what the lines turned out to be.
    yolo::Description read(const yolo::Description& truth, const Device& cpu) {
        for (std::size_t file = 0; file < files_.size(); ++file) {
            cpu.checkpoint(0.3 * static_cast<double>(file) / static_cast<double>(files_.size()));
            gather(file);
        }
        takeFrom(truth);
        layout_ = yolo::layoutOf(
            lines_, side_ == Side::Truth ? yolo::Scores::Absent : yolo::Scores::Present,
            description_);
        placeScore();
        isOriented_ =
            description_.task != "segment" && layout_.keypointNumbers == 0 &&
            std::ranges::all_of(lines_, [&](const yolo::Numbers& line) {
                return line.size() == 5 + layout_.extras || line.size() == 9 + layout_.extras;
            });
        for (std::size_t i = 0; i < lines_.size(); ++i) {
            if (i % 64 == 0) {
                cpu.checkpoint(0.3 +
                               0.7 * static_cast<double>(i) / static_cast<double>(lines_.size()));
            }
            builder_.add(side_, [&] { return objectOf(i); }, [&] { return nameOf(i); });
        }
        description_.keypointNumbers = layout_.keypointNumbers;
        return description_;
    }

private:
    struct Origin {
        std::size_t file;
        int line;
    };

    std::string nameOf(std::size_t line) const {
        return fmt::format("line {} of {}.txt", origins_[line].line,
                           files_[origins_[line].file].name);
    }

    void gather(std::size_t file) {
        const LabelFile& own = files_[file];
        const std::string text =
            io::namingTheFile("read", own.path, [&] { return yolo::textIn(own.path); });
        const std::size_t before = lines_.size();
        for (int number = 0; const std::string& line : yolo::linesOf(text)) {
            ++number;
            if (line.empty()) {
                continue;
            }
            origins_.push_back({file, number});
            try {
                lines_.push_back(yolo::numbersIn(line));
            } catch (const Error& cause) {
                throw Error(fmt::format("Its {} has {}.", nameOf(lines_.size()), cause.what()));
            }
            if (side_ == Side::Results) {
                set_.records.push_back({set_.text.size(), line.size()});
                set_.text += line;
            }
        }
        if (side_ == Side::Results) {
            set_.labelFiles.emplace_back(own.relative, static_cast<std::int32_t>(lines_.size()));
        }
        // The truth's empty files are its background images.
        if (places_[file] < 0 && !builder_.isListed() &&
            (side_ == Side::Truth || lines_.size() > before)) {
            places_[file] = builder_.newImage(idOfName(own.name));
        }
    }

    void takeFrom(const yolo::Description& truth) {
        const std::vector<std::string>& names = description_.names;
        if (!truth.names.empty() && !names.empty() && truth.names != names) {
            truthNumbers_ = numbersAmong(truth.names, names);
        }
        if (description_.keypointNumbers == 0) {
            description_.keypointNumbers = truth.keypointNumbers;
        }
        truthNames_ = truth.names;
        set_.labelNames = names;
        if (names.empty() && builder_.isListed() && !set_.classes.empty()) {
            builder_.misgivings().hasNoNames = true;
            set_.notices.push_back(
                fmt::format("There is no classes.txt or data.yaml, so YOLO's class numbers follow "
                            "the order of the ground truth's ids: 0 is \"{}\".",
                            set_.classes.front().name));
        }
    }

    /// Some programs write the score before the box. The truth tells best which it is.
    void placeScore() {
        constexpr std::size_t mostTried = 300;
        std::array<Index, 2> hits{};
        Index tried = 0;
        for (std::size_t i = 0; side_ == Side::Results && i < lines_.size();
             i += 1 + lines_.size() / mostTried, ++tried) {
            const yolo::Numbers& line = lines_[i];
            const std::int32_t image = places_[origins_[i].file];
            for (std::size_t at = 1; at < 3 && line.size() == 6 && image >= 0; ++at) {
                const yolo::Entry box{0, {{line[at], line[at + 1]}, {line[at + 2], line[at + 3]}}};
                const DetectedBox pixels = boxAt(box.pixelsIn(set_.images[image].size));
                hits[at - 1] += trueObjectAt(set_, image, pixels) != nullptr ? 1 : 0;
            }
        }
        const bool isFirst = hits[1] > 4 * hits[0] && (hits[1] >= 3 || 2 * hits[1] >= tried);
        layout_.isScoreFirst = isFirst || (layout_.isScoreFirst && hits[0] <= hits[1]);
        if (layout_.isScoreFirst) {
            set_.notices.emplace_back("The number before each box is read as its score, because "
                                      "only then do the boxes fit the image and the ground truth.");
        }
        set_.scoreWord = layout_.isScoreFirst ? 1 : -static_cast<int>(layout_.extras);
    }

    /// A number stands for the class of its name. Without names, it is the same number in a YOLO
    /// truth, and the class of that rank among the ids in a COCO truth.
    std::int32_t classOf(std::size_t number) {
        const auto nameIn = [](const std::vector<std::string>& names, std::size_t place) {
            return place < names.size() ? names[place] : "";
        };
        const std::string name = nameIn(description_.names, number);
        if (builder_.isListed()) {
            return name.empty() && number < set_.classes.size()
                       ? static_cast<std::int32_t>(number)
                       : builder_.category(
                             idOfName(name.empty() ? fmt::format("number {}", number) : name));
        }
        if (number < truthNumbers_.size() && !name.empty()) {
            if (truthNumbers_[number] < 0) {
                return builder_.category(idOfName(name));
            }
            number = truthNumbers_[number];
        }
        const std::string theirs = nameIn(truthNames_, number);
        return builder_.category(std::to_string(number), theirs.empty() ? name : theirs);
    }

    Size3 sizeFor(DetectedImage& image, bool isPolygon) {
        if (image.size[0] == 0 && (isPolygon || builder_.isListed())) {
            image.size = finder_.sizeOf(image);
        } else if (image.size[0] == 0 && wantsAreas_) {
            image.size = finder_.storedSizeOf(image);
        }
        if (image.size[0] == 0 && builder_.isListed()) {
            throw Error("an image whose size the ground truth does not give; choose the folder of "
                        "the images (--images)");
        }
        image.assumeSizeIfUnknown();
        return image.size;
    }

    Detection objectOf(std::size_t line) {
        const yolo::Entry entry = yolo::entryOf(lines_[line], layout_);
        const std::size_t file = origins_[line].file;
        Detection object{.score = entry.score,
                         .image = places_[file] >= 0 ? places_[file]
                                                     : builder_.image(idOfName(files_[file].name)),
                         .category = classOf(entry.classNumber),
                         .record = static_cast<std::int32_t>(line)};
        const Size3 size = sizeFor(set_.images[object.image], !entry.isBox());
        const kernels::Ring points = entry.pixelsIn(size);
        if (entry.isBox()) {
            object.box = boxAt(points);
            return object;
        }
        kernels::checkPolygon({points}, size);
        object.box = boxAround(points);
        object.mask = std::make_shared<const Runs>(kernels::rasterize({points}, size));
        if (isOriented_) {
            builder_.turn(side_, object, points);
        }
        return object;
    }

    Builder& builder_;
    DetectionSet& set_;
    Side side_;
    ImageFinder finder_;
    bool wantsAreas_;
    std::vector<LabelFile> files_;
    /// Each file's image, or -1.
    std::vector<std::int32_t> places_;
    yolo::Description description_;
    std::vector<std::string> truthNames_;
    std::vector<Index> truthNumbers_;
    std::vector<yolo::Numbers> lines_;
    std::vector<Origin> origins_;
    yolo::Layout layout_;
    bool isOriented_ = false;
};

} // namespace

yolo::Description addYoloFiles(Builder& builder, Side side, const DetectionFiles& files,
                               const yolo::Description& truth, const Device& cpu) {
    const std::filesystem::path& path = side == Side::Truth ? files.truth : files.results;
    return YoloReader(builder, side, files, std::filesystem::absolute(path)).read(truth, cpu);
}

} // namespace voxcaliper::detections
