#pragma once

#include <QFrame>

class QLabel;

namespace voxcaliper {
struct Preview;
}

namespace voxcaliper::ui {

class Session;

/// Every number of a preview as "Label: value unit" lines, with all its digits.
QString numbersAsText(const Preview& preview);

/// The steps' numbers, under the views. They are dimmed while they lag the controls.
/// Their labels are named result.STEP.KEY.
class ResultsStrip : public QFrame {
    Q_OBJECT

public:
    explicit ResultsStrip(Session& session);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();

    Session& session_;
    QStringList names_;
    QList<QLabel*> figures_;
};

} // namespace voxcaliper::ui
