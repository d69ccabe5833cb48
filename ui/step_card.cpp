#include "ui/step_card.h"

#include "ui/number_control.h"
#include "ui/session.h"
#include "ui/widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QToolButton>

namespace voxcaliper::ui {

namespace {

QString text(const std::string& utf8) {
    return QString::fromStdString(utf8);
}

QVBoxLayout* stackIn(QWidget* widget, int spacing) {
    auto* layout = new QVBoxLayout(widget);
    layout->setContentsMargins({});
    layout->setSpacing(spacing);
    return layout;
}

QWidget* labelled(const QString& label, QWidget* control) {
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(makeLabel(label), 1);
    layout->addWidget(control, 2);
    control->setAccessibleName(label);
    return row;
}

QToolButton* makeFold(const QString& title, QWidget* content, bool isOpen) {
    auto* fold = makeIconButton("right", title);
    fold->setText(title);
    fold->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    fold->setCheckable(true);
    content->hide();
    QObject::connect(fold, &QToolButton::toggled, content, [fold, content](bool open) {
        fold->setIcon(icon(open ? "down" : "right"));
        content->setVisible(open);
    });
    fold->setChecked(isOpen);
    return fold;
}

ParamValue valueOf(const Step& step, const Param& param) {
    const auto typed = step.settings.find(param.key);
    return typed == step.settings.end() ? param.initial : typed->second;
}

} // namespace

StepCard::StepCard(Session& session, const Step& step) : session_(session), id_(step.id) {
    setObjectName("card");
    auto* body = new QWidget(this);
    auto* advanced = new QWidget(body);
    QVBoxLayout* bodyLayout = stackIn(body, 8);
    QVBoxLayout* advancedLayout = stackIn(advanced, 8);
    bodyLayout->setContentsMargins(4, 0, 2, 0);
    for (const Port& port : step.operation->inputs) {
        advancedLayout->addWidget(makeInput(port));
    }
    for (const Param& param : step.operation->params) {
        auto* entry = new QWidget;
        QVBoxLayout* layout = stackIn(entry, 1);
        layout->addWidget(makeControl(param));
        layout->addWidget(makeLabel(text(param.help), "help"));
        (param.isAdvanced ? advancedLayout : bodyLayout)->addWidget(entry);
    }
    QToolButton* more = makeFold(tr("Input and advanced"), advanced, false);
    more->setObjectName(nameOf("advanced"));
    bodyLayout->addWidget(more);
    bodyLayout->addWidget(advanced);

    QToolButton* title = makeFold(text(step.label()), body, true);
    title->setObjectName(nameOf("title"));
    title->setProperty("role", "strong");
    title->setToolTip(text(step.operation->help));
    QToolButton* remove = makeIconButton("close", tr("Remove this step"));
    remove->setObjectName(nameOf("remove"));
    connect(remove, &QToolButton::clicked, this, [this] {
        session_.edit(tr("Remove step"), [&](Document& document) { document.removeStep(id_); });
    });
    QLabel* error = makeLabel({}, "error");
    updates_.emplace_back([error](const Step&, const StepReport* report) {
        error->setText(report != nullptr ? text(report->error) : "");
        error->setVisible(!error->text().isEmpty());
    });

    auto* header = new QHBoxLayout;
    header->addWidget(title);
    header->addStretch();
    header->addWidget(remove);
    QVBoxLayout* layout = stackIn(this, 2);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->addLayout(header);
    layout->addWidget(error);
    layout->addWidget(body);
}

void StepCard::display(const Step& step, const StepReport* report) {
    for (const auto& refresh : updates_) {
        refresh(step, report);
    }
}

QString StepCard::nameOf(const std::string& key) const {
    return text(id_ + '.' + key);
}

void StepCard::set(const Param& param, const std::optional<ParamValue>& value) {
    if (session_.document().isEmpty()) {
        return; // A field submits its text as closing hides it.
    }
    session_.edit(text(param.label),
                  [&](Document& document) { document.pipeline.set(id_, param.key, value); });
}

QWidget* StepCard::makeInput(const Port& port) {
    QComboBox* combo = makeCombo(nameOf("input." + port.key));
    const Document& document = session_.document();
    for (const Source& source : document.item().sources) {
        if (accepts(port.kind, Kind::Scalar)) {
            combo->addItem(text(source.name()), text(source.role));
        }
    }
    for (const Ref& ref : document.pipeline.candidates(id_, port)) {
        combo->addItem(text(document.nameOf(ref)), text(ref));
    }
    connect(combo, &QComboBox::activated, this, [this, combo, &port] {
        session_.edit(tr("Change input"), [&](Document& changed) {
            changed.pipeline.connect(id_, port.key, combo->currentData().toString().toStdString());
        });
    });
    updates_.emplace_back([combo, &port](const Step& step, const StepReport*) {
        combo->setCurrentIndex(combo->findData(text(step.inputs.at(port.key))));
    });
    return labelled(text(port.label), combo);
}

QWidget* StepCard::makeControl(const Param& param) {
    if (param.kind == ParamKind::Flag) {
        auto* box = new QCheckBox(text(param.label));
        box->setObjectName(nameOf(param.key));
        connect(box, &QCheckBox::clicked, this, [this, &param](bool on) { set(param, on); });
        updates_.emplace_back([box, &param](const Step& step, const StepReport*) {
            box->setChecked(std::get<bool>(valueOf(step, param)));
        });
        return box;
    }
    if (param.kind == ParamKind::Choice) {
        QComboBox* combo = makeCombo(nameOf(param.key));
        for (const std::string& choice : param.choices) {
            combo->addItem(text(choice));
        }
        connect(combo, &QComboBox::activated, this,
                [this, &param](int index) { set(param, param.choices.at(index)); });
        updates_.emplace_back([combo, &param](const Step& step, const StepReport*) {
            combo->setCurrentText(text(std::get<std::string>(valueOf(step, param))));
        });
        return labelled(text(param.label), combo);
    }
    auto* control = new NumberControl(session_, nameOf(param.key), text(param.label));
    connect(control, &NumberControl::edited, this,
            [this, &param](std::optional<double> value) { set(param, value); });
    // A step that fails reports no range, so the last one stays.
    updates_.emplace_back(
        [control, &param, used = UsedParam{}](const Step& step, const StepReport* report) mutable {
            if (report != nullptr && report->params.contains(param.key)) {
                used = report->params.at(param.key);
            }
            const bool isAutomatic = !step.settings.contains(param.key);
            control->display(isAutomatic ? used.suggestion.value
                                         : std::get<double>(valueOf(step, param)),
                             isAutomatic, used.suggestion, used.unit);
        });
    return control;
}

} // namespace voxcaliper::ui
