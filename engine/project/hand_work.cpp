#include "engine/project/hand_work.h"

#include "engine/io/formats.h"
#include "engine/project/json_fields.h"

namespace voxcaliper {

HandWorkPieces handWorkOf(const Items& items) {
    HandWorkPieces pieces;
    const auto add = [&](auto piece) {
        pieces.insert(project_file::FieldWriter().toJson(piece).dump());
    };
    for (std::size_t i = 0; i < items.size(); ++i) {
        const Item& item = items[i];
        std::ranges::for_each(item.edits, add);
        if (const auto& labelling = item.attached.get<Labelling>(); labelling.isHandWork()) {
            add(storedFormOf(labelling));
        }
    }
    return pieces;
}

void checkKeepsHandWork(const std::filesystem::path& path, const Document& document) {
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
        return;
    }
    io::namingTheFile("replace", path, [&] {
        const std::string text = readText(path);
        if (text.find("voxcaliper-project") == std::string::npos) {
            return;
        }
        HandWorkPieces stored;
        try {
            stored = handWorkOf(parseProject(text, "/").document.items);
        } catch (const Error& error) {
            throw Error(fmt::format("{} It may hold corrections, so save the project under another "
                                    "name (--save-project), or delete this file first.",
                                    error.what()));
        }
        if (!std::ranges::includes(handWorkOf(document.items), stored)) {
            throw Error(
                "It holds corrections, rulers or painted objects, which would be lost. "
                "Save the project under another name (--save-project), or delete this file first.");
        }
    });
}

} // namespace voxcaliper
