#include "engine/json.h"

#include "engine/io/formats.h"

#include <format>
#include <fstream>

namespace voxcaliper {

std::string readJsonText(const std::filesystem::path& path) {
    io::checkReadable(path);
    if (std::filesystem::file_size(path) > std::uintmax_t{1} << 30) {
        throw Error("It is past the limit of 1 GiB.");
    }
    std::string text(std::filesystem::file_size(path), '\0');
    std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text));
    return text;
}

Json parseJson(std::string_view text, const Json::parser_callback_t& keep) {
    constexpr int deepest = 64;
    try {
        return Json::parse(text, [&](int depth, Json::parse_event_t event, Json& parsed) {
            if (depth > deepest) {
                throw Error("It is past the limit of 64 levels of nesting.");
            }
            return !keep || keep(depth, event, parsed);
        });
    } catch (const Json::out_of_range&) {
        throw Error("It has a number that is too large.");
    } catch (const Json::exception& failure) {
        const std::string_view cause = failure.what();
        const std::size_t start = cause.find(" at line");
        throw Error(std::format("It is not valid JSON in UTF-8, or is cut short{}.",
                                start == std::string_view::npos
                                    ? ""
                                    : cause.substr(start, cause.find(':', start) - start)));
    }
}

} // namespace voxcaliper
