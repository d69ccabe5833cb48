#include "engine/detections/set.h"

#include "engine/annotations/annotation.h"
#include "engine/json.h"
#include "kernels/runtime/parallel.h"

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
    return std::nullopt;
}

void forEachImage(const DetectionSet& set, const Device& device,
                  const std::function<void(std::size_t, const Device&)>& visit) {
    const auto isCrowded = [&](std::size_t image) {
        return set.found.of(image).size() + set.truths.of(image).size() > 1000;
    };
    const Index count = std::ssize(set.images);
    const Index work = (1 + std::ssize(set.found.all) / std::max(count, Index{1})) *
                       (set.found.hasMasks ? 4000 : 200);
    parallelFor(device.cpu(), count, work, [&](Index begin, Index end) {
        for (Index image = begin; image < end; ++image) {
            if (!isCrowded(image)) {
                visit(image, Device());
            }
        }
    });
    for (Index image = 0; image < count; ++image) {
        if (isCrowded(image)) {
            visit(image, device.share(1, 1));
        }
    }
}

MaskOf::MaskOf(const Detection& object, const DetectedImage& image) : runs_(object.mask) {
    if (!runs_) {
        const Size3 frame = image.frame();
        // Far enough outside to round as the true edge does.
        const auto edge = [&](int axis, double share) {
            return std::clamp(object.box.low[axis] + share * std::max(object.box.size[axis], 0.0),
                              -2.0, static_cast<double>(frame[axis]) + 2);
        };
        runs_ = std::make_shared<const Runs>(kernels::rasterize(
            {ringAround(edge(0, 0), edge(1, 0), edge(0, 1), edge(1, 1))}, frame));
    }
}

double MaskOf::overlapWith(const MaskOf& other, bool otherIsCrowd) const {
    const Runs& own = *runs_;
    const Runs& others = *other.runs_;
    const bool areApart = own.empty() || others.empty() || own.back() <= others.front() ||
                          others.back() <= own.front();
    return areApart ? 0 : kernels::overlapOf(own, others, otherIsCrowd);
}

} // namespace voxcaliper
