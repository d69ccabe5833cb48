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

std::vector<Ref> ObjectSelection::listedBy(const std::string& step, Kind kind) const {
    const Pipeline& pipeline = session_.document().pipeline;
    std::vector<Ref> refs;
    if (pipeline.has(step)) {
        const Step& own = pipeline.step(step);
        for (const Port& port : own.operation->outputs) {
            if (port.kind == kind && isListed(pipeline, own, port)) {
                refs.push_back(own.output(port));
            }
        }
    }
    return refs;
}

Ref ObjectSelection::chartOf(const std::string& step) const {
    const std::vector<Ref> charts = listedBy(step, Kind::Chart);
    return charts.empty() ? Ref() : charts.front();
}

std::vector<Ref> ObjectSelection::tablesOf(const std::string& step) const {
    std::vector<Ref> refs = listedBy(step, Kind::Shapes);
    std::ranges::copy(listedBy(step, Kind::Table), std::back_inserter(refs));
    return refs;
}

void ObjectSelection::showTable(const Ref& ref) {
    chosen_ = ref;
    wanted_.reset();
    emit tabsChanged();
    takePreview();
}

// A step that has its tab only for its tools shows what those have made.
Ref ObjectSelection::rowsOf(const std::string& step) const {
    const Pipeline& pipeline = session_.document().pipeline;
    const std::vector<Ref> tables = tablesOf(step);
    Ref listed = tables.empty()                            ? Ref()
                 : std::ranges::count(tables, chosen_) > 0 ? chosen_
                                                           : tables.front();
    if (!listed.empty() || !chartOf(step).empty() || !pipeline.has(step)) {
        return listed;
    }
    const Step& own = pipeline.step(step);
    const auto shapes = std::ranges::find(own.operation->outputs, Kind::Shapes, &Port::kind);
    return shapes == own.operation->outputs.end() ? Ref() : own.output(*shapes);
}

void ObjectSelection::select(std::optional<std::size_t> index) {
    selectRows(index ? std::vector{*index} : std::vector<std::size_t>());
}

void ObjectSelection::selectRows(std::vector<std::size_t> rows) {
    std::ranges::sort(rows);
    const bool isNew = std::exchange(rows_, rows) != rows;
    wanted_.reset();
    if (rows_.size() == 1 && shapes_) {
        expect(shapes_->centres.at(rows_[0]), shapes_->diameterOf(rows_[0]));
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
        const auto found =
            shapes_ && wanted_ ? shapes_->find(wanted_->first, wanted_->second) : std::nullopt;
        rows_.assign(found ? 1 : 0, found.value_or(0));
        emit rowsChanged();
        emit changed();
    }
}

} // namespace voxcaliper::ui
