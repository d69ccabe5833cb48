#include "engine/annotations/dataset.h"

#include "engine/io/formats.h"
#include "engine/text.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper {

Index Dataset::objectCount() const {
    Index count = 0;
    for (const LabelledImage& image : images) {
        count += std::ssize(image.labelling.objects);
    }
    return count;
}

std::vector<std::string> Rejections::notices(const std::string& kind) const {
    constexpr std::size_t mostNamed = 50;
    std::vector<std::string> all;
    all.reserve(names_.size());
    for (const auto& [cause, names] : names_) {
        all.push_back(fmt::format(
            "{} left out for {}: {}{}.", kind, cause, listed(names | std::views::take(mostNamed)),
            names.size() > mostNamed ? fmt::format(" and {} more", names.size() - mostNamed) : ""));
    }
    return all;
}

std::string stemOf(const std::string& fileName) {
    const std::filesystem::path name = fileName.substr(fileName.find_last_of("/\\") + 1);
    const std::size_t ending = io::endingOf(name).text.size();
    return ending > 0 ? name.string().substr(0, name.string().size() - ending)
                      : name.stem().string();
}

std::vector<std::string> stemsOf(const Dataset& dataset) {
    std::vector<std::string> stems;
    for (std::set<std::string> seen; const LabelledImage& image : dataset.images) {
        if (!seen.insert(stems.emplace_back(stemOf(image.labelling.fileName))).second) {
            throw Error(fmt::format("Two images are named \"{}\", so their files would be one; "
                                    "export COCO, or rename one.",
                                    stems.back()));
        }
    }
    return stems;
}

} // namespace voxcaliper
