#pragma once

#include "engine/graph/pipeline.h"

#include <QCoreApplication>
#include <QWidget>

class QLabel;
class QPushButton;

namespace voxcaliper::ui {

class Session;

/// Says which model a step uses, opens another, and saves one that it has learnt. Its parts are
/// named STEP.model, and after that .open, .save and .remove.
class ModelChooser : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(ModelChooser)

public:
    ModelChooser(Session& session, std::string step, const ModelSpec& spec, QWidget* parent);

    void display(const Step& step);

private:
    void open();
    void save();

    Session& session_;
    std::string step_;
    const ModelSpec& spec_;
    QString noun_;
    QLabel* state_;
    QPushButton* remove_;
};

} // namespace voxcaliper::ui
