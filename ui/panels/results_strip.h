#pragma once

#include <QFrame>

class QLabel;

namespace voxcaliper {
struct NamedNumber;
struct Preview;
} // namespace voxcaliper

namespace voxcaliper::ui {

class Session;

/// Every number of a preview as "Label: value unit" lines, with all its digits.
QString numbersAsText(const Preview& preview);

/// The steps' numbers, under the views, answers first. They are dimmed while they lag the controls.
/// Their labels are named result.STEP.KEY.
class ResultsStrip : public QFrame {
    Q_OBJECT

public:
    explicit ResultsStrip(Session& session);

private:
    void refresh();
    void addTile(const NamedNumber& number);

    Session& session_;
    /// The task and the opening that the tiles are for.
    std::pair<std::string, std::uint64_t> shownFor_;
    std::vector<std::string> names_;
    QList<QLabel*> headings_;
    QList<QLabel*> figures_;
};

} // namespace voxcaliper::ui
