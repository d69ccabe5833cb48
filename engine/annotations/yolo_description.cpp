#include "engine/annotations/yolo.h"
#include "engine/io/formats.h"
#include "engine/io/json.h"

#include <fmt/format.h>

#include <yaml.h>

#include <charconv>

namespace voxcaliper::yolo {

namespace {

namespace fs = std::filesystem;

/// A YAML file whose root is a mapping.
class YamlFile {
public:
    explicit YamlFile(const std::string& text) {
        yaml_parser_t parser;
        yaml_parser_initialize(&parser);
        yaml_parser_set_input_string(&parser, reinterpret_cast<const yaml_char_t*>(text.data()),
                                     text.size());
        const bool isRead = yaml_parser_load(&parser, &document_) != 0;
        const std::size_t line = parser.problem_mark.line + 1;
        yaml_parser_delete(&parser);
        if (!isRead) {
            throw Error(fmt::format("It is not valid YAML in UTF-8 at line {}.", line));
        }
    }
    YamlFile(const YamlFile&) = delete;
    YamlFile& operator=(const YamlFile&) = delete;
    ~YamlFile() { yaml_document_delete(&document_); }

    std::string textAt(std::string_view key) { return textOf(nodeAt(key)); }

    /// Of a list, or of a mapping from numbers.
    std::vector<std::string> listAt(std::string_view key) {
        constexpr std::size_t mostEntries = 10'000;
        std::vector<std::string> entries;
        const yaml_node_t* node = nodeAt(key);
        if (node != nullptr && node->type == YAML_SEQUENCE_NODE) {
            const std::span items(node->data.sequence.items.start, node->data.sequence.items.top);
            for (const int item : items.first(std::min(items.size(), mostEntries))) {
                entries.push_back(textOf(nodeOf(item)));
            }
        }
        for (const yaml_node_pair_t& pair : pairsOf(node)) {
            if (const std::size_t place = numberOf(textOf(nodeOf(pair.key))); place < mostEntries) {
                entries.resize(std::max(entries.size(), place + 1));
                entries[place] = textOf(nodeOf(pair.value));
            }
        }
        return entries;
    }

    /// Very large for other text.
    static std::size_t numberOf(const std::string& text) {
        std::uint16_t number = UINT16_MAX;
        std::from_chars(text.data(), text.data() + text.size(), number);
        return number;
    }

private:
    const yaml_node_t* nodeOf(int index) { return yaml_document_get_node(&document_, index); }

    static std::span<const yaml_node_pair_t> pairsOf(const yaml_node_t* node) {
        if (node == nullptr || node->type != YAML_MAPPING_NODE) {
            return {};
        }
        return {node->data.mapping.pairs.start, node->data.mapping.pairs.top};
    }

    static std::string textOf(const yaml_node_t* node) {
        constexpr std::size_t longest = 1000;
        if (node == nullptr || node->type != YAML_SCALAR_NODE ||
            node->data.scalar.length > longest) {
            return {};
        }
        return {reinterpret_cast<const char*>(node->data.scalar.value), node->data.scalar.length};
    }

    const yaml_node_t* nodeAt(std::string_view key) {
        for (const yaml_node_pair_t& pair : pairsOf(yaml_document_get_root_node(&document_))) {
            if (textOf(nodeOf(pair.key)) == key) {
                return nodeOf(pair.value);
            }
        }
        return nullptr;
    }

    yaml_document_t document_{};
};

bool isYaml(const fs::path& path) {
    return io::hasEnding(path, ".yaml") || io::hasEnding(path, ".yml");
}

Description descriptionIn(const fs::path& file) {
    if (isYaml(file)) {
        YamlFile yaml(textIn(file));
        const std::vector<std::string> shape = yaml.listAt("kpt_shape");
        return {yaml.listAt("names"),
                shape.size() == 2 ? YamlFile::numberOf(shape[0]) * YamlFile::numberOf(shape[1]) : 0,
                yaml.textAt("task")};
    }
    std::vector<std::string> names = linesOf(textIn(file));
    while (!names.empty() && names.back().empty()) {
        names.pop_back();
    }
    if (!std::ranges::all_of(names, isUtf8)) {
        throw Error("It is not text in UTF-8. Save it with that encoding.");
    }
    return {names};
}

void fillIn(Description& whole, const Description& part) {
    whole.names = whole.names.empty() ? part.names : whole.names;
    whole.keypointNumbers =
        whole.keypointNumbers > 0 ? whole.keypointNumbers : part.keypointNumbers;
    whole.task = whole.task.empty() ? part.task : whole.task;
}

/// Such as coco8.yaml. They may be about anything, so they count only where they agree.
Description otherDescriptionIn(const fs::path& folder) {
    constexpr std::uintmax_t largest = 1 << 20;
    Description agreed;
    std::error_code cannotTell;
    for (const auto& entry : fs::directory_iterator(folder, cannotTell)) {
        if ((!isYaml(entry.path()) && !io::hasEnding(entry.path(), ".names")) ||
            entry.file_size(cannotTell) > largest) {
            continue;
        }
        Description own;
        try {
            own = descriptionIn(entry.path());
        } catch (const Error&) {
            continue;
        }
        if (!own.names.empty()) {
            if (!agreed.names.empty() && own.names != agreed.names) {
                return {};
            }
            fillIn(agreed, own);
        }
    }
    return agreed;
}

} // namespace

Description descriptionNear(const fs::path& folder) {
    constexpr int mostLevels = 4; // As in labels/val/site, under the data set's own folder.
    Description description;
    fs::path place = (fs::absolute(folder) / "").lexically_normal().parent_path();
    for (int level = 0; level < mostLevels; ++level, place = place.parent_path()) {
        for (const char* name : {namesFile, "obj.names", "data.yaml", "data.yml", "dataset.yaml"}) {
            const fs::path file = place / name;
            if (std::error_code cannotTell; fs::is_regular_file(file, cannotTell)) {
                fillIn(description,
                       io::namingTheFile("open", file, [&] { return descriptionIn(file); }));
            }
        }
        // The labels' own folder is too long to list for each file that is imported.
        if (description.names.empty() && (level == 1 || level == 2)) {
            fillIn(description, otherDescriptionIn(place));
        }
    }
    return description;
}

} // namespace voxcaliper::yolo
