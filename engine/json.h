#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>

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

std::string readJsonText(const std::filesystem::path& path);

/// `keep` is nlohmann's parser callback.
Json parseJson(std::string_view text, const Json::parser_callback_t& keep = {});

/// Whether JSON can hold the text.
bool isUtf8(const std::string& text);

} // namespace voxcaliper
