#include "engine/segments/editor_step.h"

#include "engine/catalog.h"
#include "engine/graph/placing.h"

namespace voxcaliper {

namespace editor_step {
namespace {

/// Empty where there is none.
Ref editableBehind(const Pipeline& pipeline, const Step& last) {
    const auto isEditable = [](Kind kind) { return kind == Kind::Mask || kind == Kind::Labels; };
    Ref ref = last.mainOutput();
    while (!stepIdOf(ref).empty() && !isEditable(pipeline.portOf(ref).kind)) {
        const Step& step = pipeline.step(stepIdOf(ref));
        ref = step.mainInput();
        if (namesSource(ref)) {
            return step.operation->inputs.front().kind == Kind::Labels ? ref : Ref();
        }
    }
    return ref;
}

std::string addEditor(Pipeline& pipeline, const Ref& ref) {
    const bool isMask = !namesSource(ref) && pipeline.portOf(ref).kind == Kind::Mask;
    Step editor = newStep(pipeline, operationNamed(isMask ? "editmask" : "editlabels"));
    editor.inputs[editor.operation->inputs.front().key] = ref;
    const std::vector<Step> before = pipeline.allSteps();
    pipeline.put(editor, namesSource(ref) ? 0 : pipeline.indexOf(stepIdOf(ref)) + 1);
    for (const Step& step : before) {
        for (const Port& port : step.operation->inputs) {
            // A label file may also be the image whose values are measured.
            if (step.inputs.at(port.key) == ref &&
                (!namesSource(ref) || port.kind == Kind::Labels)) {
                pipeline.connect(step.id, port.key, editor.mainOutput());
            }
        }
    }
    return editor.id;
}

} // namespace
} // namespace editor_step

std::string editorStepFor(Pipeline& pipeline, const std::string& served,
                          const SourceKinds& sources) {
    using namespace editor_step;
    const Operation& painted = operationNamed("painted");
    Ref ref;
    if (pipeline.has(served)) {
        ref = editableBehind(pipeline, pipeline.step(served));
    }
    for (const Step& step : pipeline.steps() | std::views::reverse) {
        ref = ref.empty() ? editableBehind(pipeline, step) : ref;
    }
    if (const auto mask = std::ranges::find_if(sources, &SourceKind::isMask);
        ref.empty() && mask != sources.end()) {
        ref = mask->role;
    }
    if (ref.empty()) {
        return pipeline.add(painted);
    }
    for (const Step& step : pipeline.steps()) {
        const bool isEditor = step.operation->isEditor;
        if (((isEditor || step.operation == &painted) && step.id == stepIdOf(ref)) ||
            (isEditor && step.mainInput() == ref)) {
            return step.id;
        }
    }
    return addEditor(pipeline, ref);
}

} // namespace voxcaliper
