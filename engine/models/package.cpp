#include "engine/models/package.h"

#include "engine/io/formats.h"
#include "engine/io/json.h"

#include <fmt/format.h>
#include <zip.h>

namespace voxcaliper {

namespace package {
namespace {

namespace fs = std::filesystem;

constexpr const char* format = "voxcaliper onnx 1";

/// Gives nothing for a name that it lacks.
using Folder = std::function<std::optional<std::string>(const std::string&)>;

void checkSize(std::uintmax_t bytes) {
    if (bytes > (256U << 20)) {
        throw Error("It is past the limit of 256 MiB for a network.");
    }
}

Folder folderAt(const fs::path& path) {
    return [path](const std::string& name) -> std::optional<std::string> {
        std::error_code missing;
        const std::uintmax_t bytes = fs::file_size(path / name, missing);
        if (missing) {
            return std::nullopt;
        }
        checkSize(bytes);
        return readText(path / name);
    };
}

/// Its files may lie in a folder, as when the user has packed it.
Folder archiveAt(const fs::path& path) {
    zip_t* opened = zip_open(path.c_str(), ZIP_RDONLY, nullptr);
    if (opened == nullptr) {
        throw Error("It is damaged, or is no ZIP archive.");
    }
    return [zip = std::shared_ptr<zip_t>(opened, zip_discard)](
               const std::string& name) -> std::optional<std::string> {
        zip_stat_t entry;
        if (zip_stat(zip.get(), fs::path(name).filename().c_str(), ZIP_FL_NODIR, &entry) != 0) {
            return std::nullopt;
        }
        checkSize(entry.size);
        // Asking for one more has the checksum checked.
        std::string bytes(entry.size + 1, '\0');
        const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
            zip_fopen_index(zip.get(), entry.index, 0), zip_fclose);
        if (!file ||
            std::cmp_not_equal(zip_fread(file.get(), bytes.data(), bytes.size()), entry.size) ||
            zip_fread(file.get(), &bytes.back(), 1) != 0) {
            throw Error(fmt::format("Its file \"{}\" is damaged.", name));
        }
        bytes.pop_back();
        return bytes;
    };
}

std::string yamlIn(const Folder& folder, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        if (const std::optional<std::string> text = folder(name)) {
            return *text;
        }
    }
    throw Error("It is no bioimage.io package, since it has no rdf.yaml or bioimageio.yaml.");
}

Model modelAt(const fs::path& path) {
    if (std::error_code cause; !fs::exists(path, cause)) {
        throw Error("There is no such file.");
    }
    const bool isZip = io::hasEnding(path, ".zip");
    const bool isYaml = io::hasEnding(path, ".yaml") || io::hasEnding(path, ".yml");
    const Folder folder =
        isZip ? archiveAt(path) : folderAt(fs::is_directory(path) ? path : path.parent_path());
    std::string graph = path.filename();
    std::string yaml;
    if (isZip || isYaml || fs::is_directory(path)) {
        yaml = yamlIn(folder, {isYaml ? graph : "bioimageio.yaml", "rdf.yaml"});
        // A package names nothing outside itself, and an address stands for the file of its name.
        graph = fs::path(parseDescription(yaml).weights).filename();
    }
    const std::optional<std::string> bytes = folder(graph);
    if (!bytes) {
        throw Error(
            fmt::format("Its weights \"{}\" are not with it. Download the whole package.", graph));
    }
    const std::string weights = folder(graph + ".data").value_or("");
    checkSize(bytes->size() + weights.size());
    return {
        format,
        {{"data", asUtf8(graph + ".data")}},
        {{"description", {"I8", yaml}}, {"graph", {"I8", *bytes}}, {"weights", {"I8", weights}}}};
}

std::string_view viewOf(const std::vector<std::int8_t>& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

} // namespace
} // namespace package

Model readNetwork(const std::filesystem::path& path) {
    try {
        Model model((path.has_filename() ? path : path.parent_path()).filename(),
                    package::modelAt(path).bytes());
        networkOf(model, Device());
        return model;
    } catch (const Error& cause) {
        throw modelError(path.string(), cause.what());
    }
}

ModelDescription descriptionOf(const Model& model) {
    if (model.format() != package::format) {
        throw Error(
            fmt::format("It is a \"{}\" model, and Model reads ONNX networks.", model.format()));
    }
    const auto yaml = model.array<std::int8_t>("description");
    return yaml.empty() ? ModelDescription() : parseDescription(std::string(package::viewOf(yaml)));
}

std::unique_ptr<Network> networkOf(const Model& model, const Device& cpu) {
    const auto graph = model.array<std::int8_t>("graph");
    const auto weights = model.array<std::int8_t>("weights");
    std::map<std::string, std::string_view> files;
    if (!weights.empty()) {
        files[model.text("data")] = package::viewOf(weights);
    }
    try {
        return std::make_unique<Network>(package::viewOf(graph), files, cpu);
    } catch (const Error& cause) {
        throw Error(fmt::format("It is no ONNX network that can be run here. {}", cause.what()));
    }
}

} // namespace voxcaliper
