#include "ui/object_selection.h"

#include "ui/session.h"

namespace voxcaliper::ui {

ObjectSelection::ObjectSelection(Session& session) : QObject(&session), session_(session) {
    connect(&session, &Session::previewChanged, this, &ObjectSelection::takePreview);
}

std::optional<Ball> ObjectSelection::ball() const {
    return index_ ? std::optional(objects_->balls.at(*index_)) : std::nullopt;
}

void ObjectSelection::select(std::optional<std::size_t> index) {
    const bool isNew = std::exchange(index_, index) != index;
    wanted_ = ball();
    if (isNew) {
        emit changed();
    }
}

void ObjectSelection::takePreview() {
    const auto& preview = session_.preview();
    const Layer* layer = preview ? preview->objectLayer() : nullptr;
    const std::uint64_t opening = preview ? preview->document.itemOpening() : 0;
    if (std::exchange(opening_, opening) != opening) {
        wanted_.reset();
    }
    if (ObjectsPtr shown = layer != nullptr ? layer->objects : nullptr; shown != objects_) {
        objects_ = std::move(shown);
        index_ = objects_ && wanted_ ? objects_->find(*wanted_) : std::nullopt;
        emit objectsChanged();
        emit changed();
    }
}

} // namespace voxcaliper::ui
