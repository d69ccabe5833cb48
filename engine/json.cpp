#include "engine/json.h"

#include "engine/io/formats.h"

#include <fmt/format.h>

#include <fstream>

namespace voxcaliper {

namespace {

// A callback of the parser could count too, but with one its time is quadratic in a list's length.
void checkNesting(std::string_view text) {
    constexpr int deepest = 64;
    int depth = 0;
    bool isInString = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char letter = text[i];
        isInString = isInString != (letter == '"');
        if (isInString) {
            i += letter == '\\' ? 1 : 0;
        } else if (letter == ']' || letter == '}') {
            --depth;
        } else if ((letter == '[' || letter == '{') && ++depth > deepest) {
            throw Error("It is past the limit of 64 levels of nesting.");
        }
    }
}

} // namespace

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
    checkNesting(text);
    try {
        return Json::parse(text, keep);
    } catch (const Json::out_of_range&) {
        throw Error("It has a number that is too large.");
    } catch (const Json::exception& failure) {
        const std::string_view cause = failure.what();
        const std::size_t start = cause.find(" at line");
        const bool isCut = cause.find("unexpected end of input") != std::string_view::npos ||
                           cause.find("missing closing quote") != std::string_view::npos;
        throw Error(fmt::format("It is {}{}.", isCut ? "cut short" : "not valid JSON in UTF-8",
                                start == std::string_view::npos
                                    ? ""
                                    : cause.substr(start, cause.find(':', start) - start)));
    }
}

bool isUtf8(const std::string& text) {
    return Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore) ==
           Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace voxcaliper
