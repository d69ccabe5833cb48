#include "engine/segments/stored_correction.h"

#include "engine/io/json.h"

namespace voxcaliper {

namespace stored_correction {
namespace {

Json jsonOf(const Slices& slices, const Size3& size) {
    Json list = Json::array();
    for (const auto& [z, runs] : slices) {
        list.push_back({z, formatRuns(*runs, size)});
    }
    return list;
}

Slices slicesIn(const Json& list, const Size3& size) {
    Slices slices;
    for (const Json& entry : list) {
        const Index z = entry.at(0);
        if (z < 0 || z >= size[2]) {
            throw Error("a slice outside its image");
        }
        setSlice(slices, z, parseRuns(entry.at(1).get_ref<const std::string&>(), size));
    }
    return slices;
}

} // namespace
} // namespace stored_correction

Error otherVoxelsError() {
    return Error{"The edits were made on other voxels than this step now gets. Undo the change to "
                 "the crop or the input, or remove this step."};
}

std::string formatCorrection(const Correction& correction, const Size3& size) {
    using stored_correction::jsonOf;
    Json drawn = Json::array();
    for (const auto& [segment, voxels] : correction.drawn) {
        drawn.push_back({{"label", segment.label},
                         {"name", asUtf8(segment.name)},
                         {"colour", segment.colour},
                         {"hidden", segment.isHidden},
                         {"slices", jsonOf(voxels, size)}});
    }
    return Json{{"size", size}, {"removed", jsonOf(correction.removed, size)}, {"drawn", drawn}}
        .dump();
}

Correction parseCorrection(const std::string& text, const Size3& size) {
    using stored_correction::slicesIn;
    const auto damaged = [] {
        return Error{"The edits are damaged in the project. Remove this step."};
    };
    try {
        const Json json = parseJson(text);
        if (json.at("size").get<Size3>() == size) {
            Correction correction{slicesIn(json.at("removed"), size)};
            for (const Json& own : json.at("drawn")) {
                const Segment segment{.name = own.at("name"),
                                      .colour = own.at("colour"),
                                      .label = own.at("label"),
                                      .isHidden = own.at("hidden")};
                if (segment.label < 1 || !std::in_range<std::uint32_t>(segment.label)) {
                    throw damaged();
                }
                correction.drawn.push_back({segment, slicesIn(own.at("slices"), size)});
            }
            return correction;
        }
    } catch (const Json::exception&) {
        throw damaged();
    } catch (const Error&) {
        throw damaged();
    }
    throw otherVoxelsError();
}

} // namespace voxcaliper
