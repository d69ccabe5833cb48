#pragma once

#include "engine/objects/objects.h"

#include <QObject>

namespace voxcaliper::ui {

class Session;

/// The objects on show, and the one that table, plot and views have selected. That is kept by its
/// place in the image, so it outlasts the slider moves that renumber it.
class ObjectSelection : public QObject {
    Q_OBJECT

public:
    explicit ObjectSelection(Session& session);

    /// Null while there are none.
    const ObjectsPtr& objects() const { return objects_; }
    std::optional<std::size_t> index() const { return index_; }
    std::optional<Ball> ball() const;

    void select(std::optional<std::size_t> index);
    /// Selects the ball once a preview has it.
    void expect(const Ball& ball) { wanted_ = ball; }

signals:
    void objectsChanged();
    /// Also follows every `objectsChanged`.
    void changed();

private:
    void takePreview();

    Session& session_;
    ObjectsPtr objects_;
    std::optional<Ball> wanted_;
    std::optional<std::size_t> index_;
    std::uint64_t opening_ = 0;
};

} // namespace voxcaliper::ui
