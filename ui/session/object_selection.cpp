#include "ui/session/object_selection.h"
#include "engine/graph/tools.h"
#include "ui/session/session.h"

namespace voxcaliper::ui {

ObjectSelection::ObjectSelection(Session& session) : QObject(&session), session_(session) {
    connect(&session, &Session::documentChanged, this, &ObjectSelection::takeDocument);
    connect(&session, &Session::previewChanged, this, &ObjectSelection::takePreview);
}

// A new last tab is that of a step that was just added, whose result the user wants to see.
void ObjectSelection::takeDocument() {
    const std::vector<std::string> before =
        std::exchange(tabs_, stepsWithTabs(session_.document().pipeline));
    if (tabs_ == before) {
        return;
    }
    const bool stays =
        std::ranges::count(tabs_, step_) > 0 && std::ranges::count(before, tabs_.back()) > 0;
    if (!stays) {
        step_ = tabs_.empty() ? "" : tabs_.back();
        wanted_.reset();
    }
    emit tabsChanged();
    takePreview();
}

void ObjectSelection::showTab(const std::string& step) {
    if (std::ranges::count(tabs_, step) > 0 && std::exchange(step_, step) != step) {
        wanted_.reset();
        emit tabsChanged();
        takePreview();
    }
}

Ref ObjectSelection::listedBy(const std::string& step, std::initializer_list<Kind> kinds) const {
    const Pipeline& pipeline = session_.document().pipeline;
    if (pipeline.has(step)) {
        const Step& own = pipeline.step(step);
        for (const Port& port : own.operation->outputs) {
            if (std::ranges::count(kinds, port.kind) > 0 && isListed(pipeline, own, port)) {
                return own.output(port);
            }
        }
    }
    return {};
}

Ref ObjectSelection::chartOf(const std::string& step) const {
    return listedBy(step, {Kind::Chart});
}

// A step that has its tab only for its tools shows what those have made.
Ref ObjectSelection::rowsOf(const std::string& step) const {
    const Pipeline& pipeline = session_.document().pipeline;
    Ref listed = listedBy(step, {Kind::Shapes, Kind::Table});
    if (!listed.empty() || !chartOf(step).empty() || !pipeline.has(step)) {
        return listed;
    }
    const Step& own = pipeline.step(step);
    const auto shapes = std::ranges::find(own.operation->outputs, Kind::Shapes, &Port::kind);
    return shapes == own.operation->outputs.end() ? Ref() : own.output(*shapes);
}

void ObjectSelection::select(std::optional<std::size_t> index) {
    const bool isNew = std::exchange(index_, index) != index;
    wanted_.reset();
    if (index && shapes_) {
        expect(shapes_->centres.at(*index), shapes_->diameterOf(*index));
    }
    if (isNew) {
        emit changed();
    }
}

void ObjectSelection::takePreview() {
    const auto& preview = session_.preview();
    const std::uint64_t opening = preview ? preview->document.itemOpening() : 0;
    if (std::exchange(opening_, opening) != opening) {
        wanted_.reset();
    }
    const Value rows = preview ? preview->outputOf(rowsOf(step_)) : Value();
    const auto* shapes = std::get_if<ShapesPtr>(&rows);
    const auto* plain = std::get_if<TablePtr>(&rows);
    const TablePtr table = shapes != nullptr  ? TablePtr(*shapes, &(*shapes)->table)
                           : plain != nullptr ? *plain
                                              : nullptr;
    if (std::exchange(table_, table) != table) {
        shapes_ = shapes != nullptr ? *shapes : nullptr;
        index_ = shapes_ && wanted_ ? shapes_->find(wanted_->first, wanted_->second) : std::nullopt;
        emit rowsChanged();
        emit changed();
    }
}

} // namespace voxcaliper::ui
