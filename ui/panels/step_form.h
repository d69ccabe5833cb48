#pragma once

#include "engine/display/preview.h"

#include <QWidget>

class QVBoxLayout;

namespace voxcaliper::ui {

class Session;

/// One step's inputs and parameters, generated from its operation. Controls are named STEP.KEY.
class StepForm : public QWidget {
    Q_OBJECT

public:
    StepForm(Session& session, const Step& step, QWidget* parent);

    /// `report` is null until the step has run.
    void display(const Step& step, const StepReport* report);

private:
    void addModelChooser(const ModelSpec& spec, QVBoxLayout& body, QVBoxLayout& advanced);
    QWidget* makeClassChoice(const Param& param);
    QWidget* makeControl(const Param& param);
    QWidget* makeText(const Param& param);
    QWidget* makeNumber(const Param& param);
    QWidget* withNames(const Param& param, QWidget* number,
                       const std::shared_ptr<const UsedParam>& used);
    void set(const Param& param, const std::optional<ParamValue>& value);
    /// That of the chosen class, for one that is per class.
    std::string keyOf(const Param& param) const;
    QString nameOf(const std::string& key) const;

    Session& session_;
    std::string id_;
    /// The class that the sliders are for; empty for all.
    std::string class_;
    std::vector<std::function<void(const Step&, const StepReport*)>> updates_;
};

} // namespace voxcaliper::ui
