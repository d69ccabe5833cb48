#pragma once

#include "engine/display/preview.h"
#include <QWidget>

class QComboBox;
class QPushButton;

namespace voxcaliper::ui {

class Session;

/// What one port of a step reads, and which channel of it. They are named STEP.input.PORT and
/// STEP.channel.PORT. An input that waits for a file has the button STEP.open.PORT.
class InputChooser : public QWidget {
    Q_OBJECT

public:
    InputChooser(Session& session, std::string step, const Port& port, QWidget* parent);

    /// `report` is null until the step has run.
    void display(const Step& step, const StepReport* report);

private:
    void listChannels(const Step& step, const Image& image);

    Session& session_;
    std::string step_;
    const Port& port_;
    QComboBox* inputs_;
    QComboBox* channels_;
    QPushButton* open_;
};

/// Such as "Reads cells.tif, DAPI", for a card that is folded.
QString whatItReads(const Document& document, const Step& step);

} // namespace voxcaliper::ui
