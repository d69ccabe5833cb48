#include "engine/io/json.h"

#include "engine/io/formats.h"
#include "kernels/runtime/platform.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <fstream>

namespace voxcaliper {

namespace {

constexpr std::string_view jsonSpace = " \t\r\n";

constexpr int deepestJson = 64;

/// Calls `visit(place, depth)` for each letter outside strings. A bracket has the depth inside it.
void scanJson(std::string_view text, const auto& visit) {

    int depth = 0;
    bool isInString = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char letter = text[i];
        isInString = isInString != (letter == '"');
        if (isInString) {
            i += letter == '\\' ? 1 : 0;
            continue;
        }
        if ((letter == '[' || letter == '{') && ++depth > deepestJson) {
            throw Error("It is past the limit of 64 levels of nesting.");
        }
        visit(i, depth);
        depth -= letter == ']' || letter == '}' ? 1 : 0;
    }
}

std::string_view withoutSpace(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(jsonSpace), text.size()));
    return text.substr(0, text.find_last_not_of(jsonSpace) + 1);
}

std::string withNullForNonFinite(std::string_view text) {
    constexpr std::string_view ends = " \t\r\n,:[]{}\"";
    std::string mended;
    std::size_t copied = 0;
    std::size_t checked = 0;
    scanJson(text, [&](std::size_t i, int) {
        if (i < checked || (text[i] != 'e' && text[i] != 'E' && text[i] != 'N' && text[i] != 'I')) {
            return;
        }
        const std::size_t start = text.find_last_of(ends, i) + 1;
        checked = std::min(text.find_first_of(ends, i), text.size());
        const std::string word(text.substr(start, checked - start));
        char* end = nullptr;
        if (!std::isfinite(std::strtod(word.c_str(), &end)) && *end == '\0') {
            mended.append(text.substr(copied, start - copied)).append("null");
            copied = checked;
        }
    });
    return mended.append(text.substr(copied));
}

Json treeOf(simdjson::dom::element element) {
    using Type = simdjson::dom::element_type;
    switch (element.type()) {
    case Type::ARRAY: {
        const simdjson::dom::array items = element.get_array().value_unsafe();
        Json::array_t list;
        list.reserve(items.size());
        for (const auto item : items) {
            list.push_back(treeOf(item));
        }
        return list;
    }
    case Type::OBJECT: {
        const simdjson::dom::object fields = element.get_object().value_unsafe();
        Json::object_t record;
        record.reserve(fields.size());
        for (const auto& [key, value] : fields) {
            record[std::string(key)] = treeOf(value);
        }
        return record;
    }
    case Type::STRING:
        return element.get_string().value_unsafe();
    case Type::BOOL:
        return element.get_bool().value_unsafe();
    case Type::DOUBLE:
        return element.get_double().value_unsafe();
    case Type::INT64:
    case Type::UINT64:
        return element.is_uint64() ? Json(element.get_uint64().value_unsafe())
                                   : Json(element.get_int64().value_unsafe());
    default:
        return nullptr;
    }
}

} // namespace

std::string readText(const std::filesystem::path& path) {
    std::error_code unknown;
    return std::filesystem::file_size(path, unknown) == 0 ? "" : readJsonText(path);
}

std::string readJsonText(const std::filesystem::path& path) {
    io::checkReadable(path);
    if (std::filesystem::file_size(path) > std::uintmax_t{1} << 30) {
        throw Error("It is past the limit of 1 GiB.");
    }
    constexpr std::size_t parserPadding = 64; // Spares simdjson a copy.
    std::string text;
    text.reserve(std::filesystem::file_size(path) + parserPadding);
    platform::preferHugePages(text.data(), static_cast<Index>(text.capacity()));
    text.resize(std::filesystem::file_size(path));
    std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text));
    return text;
}

std::optional<std::vector<std::string_view>> elementsOfJsonList(std::string_view text) {
    text = withoutSpace(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
    if (!text.starts_with('[')) {
        return std::nullopt;
    }
    std::vector<std::string_view> elements;
    std::size_t start = 1;
    std::size_t end = 0;
    scanJson(text, [&](std::size_t i, int depth) {
        if (depth == 1 && end == 0 && (text[i] == ',' || text[i] == ']' || text[i] == '}')) {
            elements.push_back(withoutSpace(text.substr(start, i - start)));
            start = i + 1;
            end = text[i] == ',' ? 0 : start;
        }
    });
    if (elements.size() == 1 && elements.front().empty()) {
        elements.clear();
    }
    return end == text.size() && text.back() == ']' ? std::optional(std::move(elements))
                                                    : std::nullopt;
}

Json parseJson(std::string_view text) {
    scanJson(text, [](std::size_t, int) {});
    try {
        return Json::parse(text);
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

Json parseJsonWithNonFinite(std::string_view text) {
    // Few texts need mending or an explanation, so that is tried second.
    simdjson::dom::parser parser;
    simdjson::dom::element root;
    if (parser.allocate(text.size(), deepestJson) == simdjson::SUCCESS &&
        parser.parse(text.data(), text.size()).get(root) == simdjson::SUCCESS) {
        return treeOf(root);
    }
    return parseJson(withNullForNonFinite(text));
}

bool isUtf8(const std::string& text) {
    return Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore) ==
           Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string asUtf8(std::string_view text) {
    const auto isAscii = [](unsigned char byte) { return byte < 0x80; };
    std::string valid;
    for (const auto* next = text.begin(); next != text.end();) {
        const auto* const start = std::find_if_not(next, text.end(), isAscii);
        valid.append(next, start);
        next = std::find_if(start, text.end(), isAscii);
        if (const std::string letters(start, next); letters.empty() || isUtf8(letters)) {
            valid += letters;
        } else {
            for (const unsigned char byte : letters) {
                valid += fmt::format("\\x{:02X}", byte);
            }
        }
    }
    return valid;
}

} // namespace voxcaliper
