#pragma once

#include <QFrame>

namespace voxcaliper::ui {

class ObjectSelection;

/// Says why the selected object was found. It is hidden while there are no objects.
class ObjectCard : public QFrame {
    Q_OBJECT

public:
    explicit ObjectCard(ObjectSelection& selection);
};

} // namespace voxcaliper::ui
