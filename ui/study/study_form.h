#pragma once

#include "engine/study/inputs.h"

#include <QWidget>

class QCheckBox;
class QGridLayout;
class QLineEdit;
class QPlainTextEdit;

namespace voxcaliper::ui {

class Session;

/// A study's inputs, their name patterns, and the folder of its results. The fields start from the
/// open image.
class StudyForm : public QWidget {
    Q_OBJECT

public:
    explicit StudyForm(Session& session);

    InputChoice choice() const;
    std::filesystem::path folder() const;

protected:
    void showEvent(QShowEvent* event) override;

private:
    void addButton(const QString& text, int row, int column, const std::function<void()>& act);
    void suggestPatterns();

    Session& session_;
    QGridLayout* grid_;
    QPlainTextEdit* inputs_;
    QLineEdit* patterns_;
    QLineEdit* fields_;
    QLineEdit* folder_;
    QCheckBox* regions_;
};

} // namespace voxcaliper::ui
