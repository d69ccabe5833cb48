#pragma once

#include "engine/annotations/editing.h"

#include <QObject>

namespace voxcaliper::ui {

class Session;

/// Whether the labelling tools apply: no later step takes the hand, or shows its own tools.
bool isLabelling(const Pipeline& pipeline);

/// What the labelling tools and panels share, and the document does not keep.
class LabelState : public QObject {
    Q_OBJECT

public:
    struct Brush {
        /// In the finest voxels.
        int radius = 8;
        bool isSphere = true;
        bool locksOthers = false;

        bool operator==(const Brush&) const = default;
    };
    static constexpr int largestRadius = 300;

    explicit LabelState(Session& session);

    /// Of the current item; empty while nothing is open.
    const Labelling& labelling() const;
    /// The object that strokes go to. Without one the next stroke begins another.
    std::optional<std::size_t> index() const { return index_; }
    /// Null without one.
    const Annotation* object() const;
    /// The selected object's, or else the next one's; null while there is none.
    const Category* category() const;
    const Brush& brush() const { return brush_; }

    void select(std::optional<std::size_t> index);
    /// For a new object.
    void chooseCategory(const std::string& id);
    void changeBrush(const std::function<void(Brush&)>& change);

    /// One undo step, after which its object is selected.
    void apply(const QString& label, Stroke stroke);
    void changeObject(const QString& label, const std::function<void(Annotation&)>& change);
    void removeObject();
    void fillBetweenSlices();

    /// Stops at the first and the last.
    void goToItem(Index item);
    /// Marking one as done goes on to the next.
    void toggleDone();

signals:
    /// Also follows every change of the document.
    void changed();

private:
    void takeDocument();

    Session& session_;
    std::optional<std::size_t> index_;
    std::string category_;
    Brush brush_;
    /// What `index_` is a place in: the item's opening, and how many objects it had.
    std::uint64_t opening_ = 0;
    std::size_t count_ = 0;
};

} // namespace voxcaliper::ui
