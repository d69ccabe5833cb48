#include "app/cli/flags.h"
#include "app/cli/work.h"
#include "engine/data/grids.h"
#include "engine/graph/channels.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/ops/finding/nuclei_model.h"
#include "engine/ops/finding/nuclei_stretch.h"
#include "engine/sources/source_files.h"
#include "kernels/labels/labels.h"
#include "kernels/runtime/any_pixel.h"

#include <fmt/format.h>

// What voxcaliper-teach learns from: a project's corrected objects, and its images as the network
// sees them.
namespace voxcaliper::cli {

namespace lessons_command {
namespace {

struct Flags {
    std::filesystem::path project;
    OutputFlags outputs;
};

/// The last step of this operation; null where there is none.
const Step* stepOf(const Pipeline& pipeline, std::string_view operation) {
    const auto steps = pipeline.steps() | std::views::reverse;
    const auto found =
        std::ranges::find(steps, operation, [](const Step& step) { return step.operation->id; });
    return found == steps.end() ? nullptr : &*found;
}

bool isEdited(const Item& item, const Step& step) {
    return std::ranges::count(item.edits, step.id, &Edit::step) > 0;
}

/// Empty where the user has not said what is right in the item.
Ref truthIn(const Pipeline& pipeline, const Item& item) {
    const Step* editor = stepOf(pipeline, "editlabels");
    if (editor != nullptr && isEdited(item, *editor)) {
        return editor->mainOutput();
    }
    for (const char* finder : {"nuclei", "split", "watershed"}) {
        if (const Step* step = stepOf(pipeline, finder); step != nullptr && isEdited(item, *step)) {
            return step->mainOutput();
        }
    }
    if (const Step* painted = stepOf(pipeline, "painted");
        painted != nullptr && item.attached.holdsHandWork()) {
        return painted->mainOutput();
    }
    const Step* measure = stepOf(pipeline, "measure");
    const bool isOfTwoFiles = measure != nullptr && namesSource(measure->mainInput()) &&
                              measure->mainInput() != measure->inputs.at("image");
    return isOfTwoFiles ? measure->mainInput() : "";
}

Image pictureIn(Evaluator& evaluator, const Step* nuclei) {
    const Step* reader =
        nuclei != nullptr ? nuclei : stepOf(evaluator.document().pipeline, "measure");
    const Ref ref = reader != nullptr ? reader->inputs.at("image") : Ref(mainRole);
    const std::string choice = reader != nullptr ? reader->channelOf("image") : "";
    if (choice.empty()) {
        return evaluator.image(ref, 0);
    }
    const auto whole = std::get<Image>(evaluator.offered(ref, 0));
    return channelOf(whole, channelChosenBy(whole, choice, evaluator.document().nameOf(ref)));
}

/// Three planes of float32, and then one of uint32 with the objects numbered from 1.
Json writeLesson(Evaluator& evaluator, const Ref& truth, const std::filesystem::path& path) {
    const Step* nuclei = stepOf(evaluator.document().pipeline, "nuclei");
    const Image image = pictureIn(evaluator, nuclei);
    const Geometry& grid = image.geometry;
    const bool isDark = nuclei != nullptr && nuclei->settings.contains("nuclei")
                            ? nuclei->settings.at("nuclei") == ParamValue("dark")
                            : hasDarkNuclei({}, image);
    const kernels::StarImage seen = starImageOf({}, image, stretchOfNuclei({}, image, isDark));
    std::vector<kernels::Label> labels(voxelCount(grid.size));
    kernels::compactLabels({}, onGrid({}, evaluator.labels(truth, 0), grid).pixels({}), grid.size,
                           labels.data());
    io::replaceFile(path, [&](std::ostream& file) {
        std::vector<float> values(labels.size());
        const Index bytes = std::ssize(values) * Index{sizeof(float)};
        for (const Pixels& plane : seen.planes) {
            for (Index i = 0; i < plane.count; ++i) {
                values[i] = (static_cast<float>(valueAt(plane, i)) - seen.zero) * seen.gain;
            }
            file.write(reinterpret_cast<const char*>(values.data()), bytes);
        }
        file.write(reinterpret_cast<const char*>(labels.data()), bytes);
    });
    return {{"file", path.filename().string()},
            {"size", grid.size},
            {"dark", isDark},
            {"name", asUtf8(evaluator.document().item().sources.front().name())}};
}

Report run(const Call& call, const Flags& flags) {
    const Document document = readProject(flags.project).document;
    const std::filesystem::path folder = flags.outputs.mainPath();
    io::namingTheFile("write", folder, [&] { std::filesystem::create_directories(folder); });
    Report report{.fields = {{"lessons", Json::array()}}};
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        if (const Ref truth = truthIn(document.pipeline, document.items[i]); !truth.empty()) {
            Document one = document;
            one.items = Items({document.items[i]});
            one.currentItem = 0;
            Work work(call, one, idleDevice(call));
            if (const auto changes = identifyItem(one, work.evaluator(), work.cpu());
                !changes.empty()) {
                throw Error(changes.front() + " Open the project, check its objects, and save it.");
            }
            report.fields["lessons"].push_back(
                writeLesson(work.evaluator(), truth, folder / fmt::format("lesson{}.raw", i)));
        }
    }
    if (report.fields["lessons"].empty()) {
        throw Error("The project has no corrected objects. Correct the nuclei of an image, paint "
                    "them, or open a label "
                    "image with it in the Measure task. Then save the project.");
    }
    const Step* nuclei = stepOf(document.pipeline, "nuclei");
    const Model start = nuclei != nullptr && nuclei->model ? *nuclei->model : builtInNucleiModel();
    io::replaceFile(folder / "start.voxmodel", [&](std::ostream& file) { file << start.bytes(); });
    return report;
}

} // namespace
} // namespace lessons_command

void addLessons(Commands& commands) {
    const auto [command, flags] = commands.add<lessons_command::Flags>(
        "lessons", "Writes a project's corrected objects for voxcaliper-teach.",
        lessons_command::run);
    command.remove_option(command.get_option("--save-project"));
    command.add_option("PROJECT", flags.project, "A .voxcal file")->required();
    flags.outputs.addMain(command, "The folder to write into")->type_name("DIR")->required();
}

} // namespace voxcaliper::cli
