#include "engine/graph/history.h"

namespace voxcaliper {

bool History::record(Document document, std::string label) {
    if (document == current()) {
        return false;
    }
    if (gesture_ != Gesture::Recorded) {
        ++position_;
    }
    states_.resize(position_);
    states_.push_back({std::move(document), std::move(label)});
    if (gesture_ == Gesture::Begun) {
        gesture_ = Gesture::Recorded;
    }
    return true;
}

void History::beginGesture() {
    endGesture();
    gesture_ = Gesture::Begun;
}

void History::endGesture() {
    if (gesture_ == Gesture::Recorded && current() == states_[position_ - 1].document) {
        states_.pop_back();
        --position_;
    }
    gesture_ = Gesture::None;
}

std::string History::undoLabel() const {
    return states_[position_].label;
}

std::string History::redoLabel() const {
    return canRedo() ? states_[position_ + 1].label : "";
}

void History::undo() {
    endGesture();
    position_ -= canUndo() ? 1 : 0;
}

void History::forget() {
    endGesture();
    states_ = {{current()}};
    position_ = 0;
}

void History::redo() {
    endGesture();
    position_ += canRedo() ? 1 : 0;
}

} // namespace voxcaliper
