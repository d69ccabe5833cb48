#pragma once

#include "engine/graph/document.h"

namespace voxcaliper {

/// The document's states, for undo and redo.
class History {
public:
    const Document& current() const { return states_[position_].document; }

    /// Makes `document` current as one undo step; during a gesture, as part of the gesture's step.
    /// Returns whether anything changed.
    bool record(Document document, std::string label);

    /// Changes which item is on show. That is no step, and leaves those to redo.
    void showItem(std::size_t item) { states_[position_].document.currentItem = item; }

    /// Everything recorded between these is one step, or none if it ends where it began.
    void beginGesture();
    void endGesture();
    bool isInGesture() const { return gesture_ != Gesture::None; }

    bool canUndo() const { return position_ > 0; }
    bool canRedo() const { return position_ + 1 < states_.size(); }
    /// Empty when there is nothing to undo or redo.
    std::string undoLabel() const;
    std::string redoLabel() const;
    void undo();
    void redo();
    /// Keeps the current state alone.
    void forget();

private:
    struct State {
        Document document;
        std::string label;
    };
    enum class Gesture { None, Begun, Recorded };

    std::vector<State> states_{1};
    std::size_t position_ = 0;
    Gesture gesture_ = Gesture::None;
};

} // namespace voxcaliper
