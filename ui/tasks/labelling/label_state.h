#pragma once

#include "engine/annotations/editing.h"

#include <QObject>

namespace voxcaliper::ui {

class Session;

class ToolBox;

/// The task that annotations open with, and under which a folder of pictures is not a volume.
constexpr std::string_view labelTask = "label";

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

    LabelState(Session& session, const ToolBox& tools);

    /// Whether the current tab offers the labelling tools.
    bool isOffered() const;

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
    const ToolBox& tools_;
    std::optional<std::size_t> index_;
    std::string category_;
    Brush brush_;
    /// What `index_` is a place in: the item's opening, and how many objects it had.
    std::uint64_t opening_ = 0;
    std::size_t count_ = 0;
};

} // namespace voxcaliper::ui
