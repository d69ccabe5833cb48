#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <optional>

/// JSON within the product's limits. Failures throw Error with the bare cause.
namespace voxcaliper {

/// nlohmann's ordered map copies its values, however large, whenever it grows. This one starts with
/// room for a usual record.
template <class Key, class T, class Less, class Allocator>
struct JsonObject : nlohmann::ordered_map<Key, T, Less, Allocator> {
    using nlohmann::ordered_map<Key, T, Less, Allocator>::ordered_map;
    JsonObject() { this->reserve(10); }
};

using Json = nlohmann::basic_json<JsonObject>;

/// Up to 1 GiB, and perhaps empty.
std::string readText(const std::filesystem::path& path);
/// Likewise, but not empty.
std::string readJsonText(const std::filesystem::path& path);

Json parseJson(std::string_view text);

/// Python writes NaN and Infinity, which JSON lacks. They become null, as numbers past a double do.
Json parseJsonWithNonFinite(std::string_view text);

/// The text of each element, unchecked, so that a long list need not be in memory as a tree.
/// Nothing where the text is no whole list.
std::optional<std::vector<std::string_view>> elementsOfJsonList(std::string_view text);

/// Whether JSON can hold the text.
bool isUtf8(const std::string& text);

/// With the bytes that are not UTF-8 spelled as \xE9, so that file names stay apart.
std::string asUtf8(std::string_view text);

} // namespace voxcaliper
