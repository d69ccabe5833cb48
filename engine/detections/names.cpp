#include "engine/annotations/names.h"
#include "engine/io/json.h"
#include "engine/scoring/set.h"

namespace voxcaliper {

std::string DetectedImage::name() const {
    return !fileName.empty()     ? fileName
           : id.starts_with('"') ? Json::parse(id).get<std::string>()
                                 : id;
}

std::optional<std::size_t> DetectionSet::findClass(const std::string& name) const {
    for (const auto key : {&DetectedClass::name, &DetectedClass::id}) {
        if (const auto own = std::ranges::find(classes, name, key); own != classes.end()) {
            return own - classes.begin();
        }
    }
    const auto own = std::ranges::find(classes, classKeyOf(name),
                                       [](const auto& other) { return classKeyOf(other.name); });
    return own == classes.end() ? std::nullopt : std::optional(own - classes.begin());
}

} // namespace voxcaliper
