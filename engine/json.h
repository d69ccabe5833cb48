#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>

/// JSON within the product's limits. Failures throw Error with the bare cause.
namespace voxcaliper {

using Json = nlohmann::ordered_json;

std::string readJsonText(const std::filesystem::path& path);

/// `keep` is nlohmann's parser callback.
Json parseJson(std::string_view text, const Json::parser_callback_t& keep = {});

/// Whether JSON can hold the text.
bool isUtf8(const std::string& text);

} // namespace voxcaliper
