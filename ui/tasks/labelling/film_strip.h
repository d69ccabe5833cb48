#pragma once

#include <QListView>

namespace voxcaliper::ui {

class LabelState;
class Session;

/// The document's images in a row, with their counts of objects and a tick on those that are done.
/// It shows where there are several.
class FilmStrip : public QListView {
    Q_OBJECT

public:
    FilmStrip(Session& session, LabelState& state);

private:
    class Model;
};

} // namespace voxcaliper::ui
