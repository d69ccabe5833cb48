#include "engine/io/yaml.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>
#include <yaml.h>

#include <span>

namespace voxcaliper {

namespace {

struct YamlTree {
    yaml_document_t document{};
    std::size_t budget = 100'000;

    Json jsonOf(int index, int depth) {
        constexpr int deepest = 32;
        const yaml_node_t* node = yaml_document_get_node(&document, index);
        if (node == nullptr) {
            return {};
        }
        const std::size_t cost =
            1 + (node->type == YAML_SCALAR_NODE ? node->data.scalar.length / 100 : 0);
        if (depth > deepest || cost > budget) {
            throw Error("It is past the limit of 100,000 entries, or of 32 levels.");
        }
        budget -= cost;
        if (node->type == YAML_SCALAR_NODE) {
            return std::string(reinterpret_cast<const char*>(node->data.scalar.value),
                               node->data.scalar.length);
        }
        if (node->type == YAML_SEQUENCE_NODE) {
            Json list = Json::array();
            for (const int item :
                 std::span(node->data.sequence.items.start, node->data.sequence.items.top)) {
                list.push_back(jsonOf(item, depth + 1));
            }
            return list;
        }
        Json object = Json::object();
        for (const auto& pair :
             std::span(node->data.mapping.pairs.start, node->data.mapping.pairs.top)) {
            const Json key = jsonOf(pair.key, depth + 1);
            object[key.is_string() ? key.get<std::string>() : ""] = jsonOf(pair.value, depth + 1);
        }
        return object;
    }
};

} // namespace

Json parseYaml(const std::string& text) {
    YamlTree tree;
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, reinterpret_cast<const yaml_char_t*>(text.data()),
                                 text.size());
    const bool isRead = yaml_parser_load(&parser, &tree.document) != 0;
    const std::size_t line = parser.problem_mark.line + 1;
    yaml_parser_delete(&parser);
    if (!isRead) {
        throw Error(fmt::format("It is not valid YAML in UTF-8 at line {}.", line));
    }
    const std::unique_ptr<yaml_document_t, decltype(&yaml_document_delete)> owner(
        &tree.document, yaml_document_delete);
    return tree.jsonOf(1, 0);
}

} // namespace voxcaliper
