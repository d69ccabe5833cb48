#include "ui/panels/step_form.h"

#include "ui/session/session.h"
#include "ui/session/wording.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/widgets.h"

#include "ui/panels/input_chooser.h"
#include "ui/panels/model_chooser.h"
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QToolButton>

namespace voxcaliper::ui {

namespace {

QString text(const std::string& utf8) {
    return QString::fromStdString(utf8);
}

ParamValue valueOf(const Step& step, const Param& param, const StepReport* report = nullptr) {
    if (const auto typed = step.settings.find(param.key); typed != step.settings.end()) {
        return typed->second;
    }
    const bool isSuggested = param.suggestChoice && report != nullptr &&
                             report->params.contains(param.key) &&
                             report->params.at(param.key).isAutomatic;
    return isSuggested ? report->params.at(param.key).value : param.initial;
}

/// Its parameters mean nothing until it has one.
bool lacksFile(const Step& step) {
    return std::ranges::any_of(step.operation->inputs, [&](const Port& port) {
        return holdsValues(port.kind) && !port.isOptional && step.inputs.at(port.key).empty();
    });
}

/// What a step learns names its segments, and a model from a file has been taught already.
bool isUpToTheModel(const Step& step, const Param& param, const StepReport* report) {
    const std::optional<ModelSpec>& spec = step.operation->model;
    if (!spec || !spec->learn) {
        return false;
    }
    if (param.kind == ParamKind::Segment) {
        return report != nullptr && !report->error.empty() &&
               (report->isPrompt || !step.settings.contains(param.key));
    }
    return step.model && std::ranges::count(spec->keys, param.key) > 0;
}

} // namespace

void StepForm::addModelChooser(const ModelSpec& spec, QVBoxLayout& body, QVBoxLayout& advanced) {
    auto* model = new ModelChooser(session_, id_, spec, this);
    (spec.learn || spec.isRequired ? body : advanced).insertWidget(spec.isRequired ? 0 : -1, model);
    updates_.emplace_back([model](const Step& now, const StepReport*) { model->display(now); });
}

// Widgets get their parents early, since a new parent styles everything below it again.
StepForm::StepForm(Session& session, const Step& step, QWidget* parent)
    : QWidget(parent), session_(session), id_(step.id) {
    QWidget* body = this;
    auto* advanced = new QWidget(body);
    QVBoxLayout* bodyLayout = stackIn(body, 8);
    QVBoxLayout* advancedLayout = stackIn(advanced, 8);
    bodyLayout->setContentsMargins(4, 0, 2, 0);
    for (const Port& port : step.operation->inputs) {
        auto* input = new InputChooser(session, step.id, port, this);
        (port.isOptional && step.operation->learns() ? advancedLayout : bodyLayout)
            ->addWidget(input);
        updates_.emplace_back(std::bind_front(&InputChooser::display, input));
    }
    const std::vector<Param>& params = step.operation->params;
    if (const auto perClass = std::ranges::find_if(params, &Param::isPerClass);
        perClass != params.end()) {
        bodyLayout->addWidget(makeClassChoice(*perClass));
    }
    for (const Param& param : params) {
        auto* entry = new QWidget(param.isAdvanced ? advanced : body);
        QVBoxLayout* layout = stackIn(entry, 1);
        layout->addWidget(makeControl(param));
        layout->addWidget(makeLabel(worded(param.help, session.document()), "help"));
        (param.isAdvanced ? advancedLayout : bodyLayout)->addWidget(entry);
        updates_.emplace_back([entry, &param](const Step& now, const StepReport* report) {
            entry->setVisible(!lacksFile(now) && !isUpToTheModel(now, param, report) &&
                              param.matters([&](const std::string& key) {
                                  return valueOf(now, *now.operation->findParam(key), report);
                              }));
        });
    }
    if (const std::optional<ModelSpec>& spec = step.operation->model) {
        addModelChooser(*spec, *bodyLayout, *advancedLayout);
    }
    QToolButton* more = makeFold(tr("Advanced"), advanced, false);
    more->setObjectName(nameOf("advanced"));
    bodyLayout->addWidget(more);
    bodyLayout->addWidget(advanced);
    updates_.emplace_back(
        [more, hasAny = advancedLayout->count() > 0](const Step& now, const StepReport*) {
            more->setVisible(hasAny && !lacksFile(now));
        });

    // A value that has been set there changes the numbers, so it does not stay folded away.
    updates_.emplace_back([more, known = Index{0}](const Step& now, const StepReport*) mutable {
        const Index typed = (now.model && !now.operation->learns() ? 1 : 0) +
                            std::ranges::count_if(now.settings, [&](const auto& setting) {
                                return now.operation->findParam(setting.first)->isAdvanced;
                            });
        if (typed != known) {
            more->setText(typed == 0 ? tr("Advanced") : tr("Advanced, %1 set").arg(typed));
            more->setChecked(more->isChecked() || typed > known);
            known = typed;
        }
    });
}

void StepForm::display(const Step& step, const StepReport* report) {
    for (const auto& refresh : updates_) {
        refresh(step, report);
    }
}

QString StepForm::nameOf(const std::string& key) const {
    return text(id_ + '.' + key);
}

void StepForm::set(const Param& param, const std::optional<ParamValue>& value) {
    if (session_.document().isEmpty()) {
        return; // A field submits its text as closing hides it.
    }
    session_.edit(text(param.label), [&](Document& document) {
        document.pipeline.set(id_, keyOf(param), value);
        for (const std::string& key : param.resets) {
            if (document.pipeline.step(id_).settings.contains(key)) {
                document.pipeline.set(id_, key, std::nullopt);
            }
        }
    });
}

std::string StepForm::keyOf(const Param& param) const {
    return param.isPerClass && !class_.empty() ? param.key + classMark + class_ : param.key;
}

// A dot marks the classes that have values of their own.
QWidget* StepForm::makeClassChoice(const Param& param) {
    QComboBox* combo = makeCombo(nameOf("class"));
    combo->setStyleSheet("combobox-popup: 0"); // A list that scrolls.
    connect(combo, &QComboBox::activated, this, [this, combo] {
        class_ = combo->currentData().toString().toStdString();
        emit session_.documentChanged();
    });
    updates_.emplace_back([this, combo, &param](const Step& step, const StepReport* report) {
        if (report == nullptr || !report->params.contains(param.key)) {
            return;
        }
        const std::vector<std::string>& names = report->params.at(param.key).suggestion.classes;
        combo->parentWidget()->setVisible(names.size() > 1);
        QStringList entries{tr("All classes")};
        for (const std::string& name : names) {
            const bool hasOwn = std::ranges::any_of(step.settings, [&](const auto& setting) {
                return setting.first.ends_with(classMark + name);
            });
            entries << text(name) + (hasOwn ? " \u2022" : "");
        }
        if (combo->property("entries").toStringList() != entries) {
            combo->setProperty("entries", entries);
            combo->clear();
            for (int i = 0; i < entries.size(); ++i) {
                combo->addItem(entries[i], i == 0 ? QString() : text(names[i - 1]));
            }
            combo->setCurrentIndex(std::max(combo->findData(text(class_)), 0));
            class_ = combo->currentData().toString().toStdString();
        }
    });
    return labelled(tr("For"), combo);
}

QWidget* StepForm::makeControl(const Param& param) {
    if (param.kind == ParamKind::Flag) {
        auto* box = new QCheckBox(worded(param.label, session_.document()));
        box->setObjectName(nameOf(param.key));
        connect(box, &QCheckBox::clicked, this, [this, &param](bool on) { set(param, on); });
        updates_.emplace_back([box, &param](const Step& step, const StepReport* report) {
            box->setChecked(std::get<bool>(valueOf(step, param, report)));
        });
        return box;
    }
    if (param.kind == ParamKind::Choice) {
        QComboBox* combo = makeCombo(nameOf(param.key));
        for (const std::string& choice : param.choices) {
            combo->addItem(text(shownValue(param, choice)), text(choice));
        }
        connect(combo, &QComboBox::activated, this,
                [this, &param](int index) { set(param, param.choices.at(index)); });
        updates_.emplace_back([combo, &param](const Step& step, const StepReport* report) {
            combo->setCurrentIndex(
                combo->findData(text(std::get<std::string>(valueOf(step, param, report)))));
        });
        return labelled(text(param.label), combo);
    }
    return param.kind == ParamKind::Text ? makeText(param) : makeNumber(param);
}

QWidget* StepForm::makeText(const Param& param) {
    auto* field = new QLineEdit;
    field->setObjectName(nameOf(param.key));
    connect(field, &QLineEdit::editingFinished, this, [this, field, &param] {
        if (field->isModified()) {
            field->setModified(false);
            set(param, field->text().toStdString());
        }
    });
    QAction* names = field->addAction(icon("down"), QLineEdit::TrailingPosition);
    names->setObjectName(nameOf(param.key + ".names"));
    names->setVisible(false);
    const auto offered = std::make_shared<Suggestion>();
    connect(names, &QAction::triggered, this, [field, offered] {
        auto* menu = new QMenu(field);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        for (const auto& [label, name] : offered->segments) {
            menu->addAction(text(label).replace('&', "&&") + '\t' + text(formatValue(name)), field,
                            [field, own = text(formatValue(name))] {
                                field->setFocus();
                                field->insert(own);
                            });
        }
        menu->popup(field->mapToGlobal(field->rect().bottomLeft()));
    });
    updates_.emplace_back([=, &param](const Step& step, const StepReport* report) {
        if (report != nullptr && report->params.contains(param.key)) {
            *offered = report->params.at(param.key).suggestion;
            names->setVisible(!offered->segments.empty());
        }
        if (const QString now = text(formatValue(valueOf(step, param)));
            !field->isModified() && field->text() != now) {
            field->setText(now);
        }
    });
    return labelled(text(param.label), field);
}

QWidget* StepForm::makeNumber(const Param& param) {
    auto* control = new NumberControl(session_, nameOf(param.key), text(param.label));
    // A step that fails reports no range, so the last one stays.
    const auto used = std::make_shared<UsedParam>(UsedParam{.suggestion = {.value = NAN}});
    connect(control, &NumberControl::editedInPixels, this, [this, &param](double pixels) {
        session_.edit(text(param.label), [&](Document& document) {
            const char* power = param.dimension != Dimension::Volume ? ""
                                : isFlat(document)                   ? "\u00b2"
                                                                     : "\u00b3";
            document.pipeline.set(id_, param.key, pixels);
            document.pipeline.setUnit(id_, param.key, std::string(pixelUnit) + power);
        });
    });
    connect(control, &NumberControl::edited, this,
            [this, &param](std::optional<double> value) { set(param, value); });
    updates_.emplace_back([=, this, &param](const Step& step, const StepReport* report) {
        const bool hasRun = report != nullptr && report->params.contains(param.key);
        if (hasRun) {
            *used = report->params.at(param.key);
        }
        const bool isAutomatic = !step.settings.contains(keyOf(param));
        const auto typed = step.settings.find(isAutomatic ? param.key : keyOf(param));
        // A length that was typed in another unit shows as the step took it.
        const auto unit = step.units.find(param.key);
        if (!hasRun || unit == step.units.end() || unit->second == used->unit) {
            used->value =
                typed == step.settings.end() ? ParamValue(used->suggestion.value) : typed->second;
            used->unit = unit == step.units.end() ? used->unit : unit->second;
        }
        const auto* number = std::get_if<double>(&used->value);
        control->display(number ? *number : used->suggestion.value, isAutomatic, used->suggestion,
                         used->unit);
    });
    return param.kind == ParamKind::Segment ? withNames(param, control, used) : control;
}

// Where the data names its segments, a list of those stands in for the number.
QWidget* StepForm::withNames(const Param& param, QWidget* number,
                             const std::shared_ptr<const UsedParam>& used) {
    QComboBox* names = makeCombo(nameOf(param.key + ".names"));
    QWidget* namesRow = labelled(text(param.label), names);
    connect(names, &QComboBox::activated, this, [this, &param, used](int index) {
        set(param, used->suggestion.segments.at(index).second);
    });
    updates_.emplace_back(
        [=, listed = used->suggestion.segments](const Step&, const StepReport*) mutable {
            const auto& segments = used->suggestion.segments;
            if (listed != segments) {
                listed = segments;
                names->clear();
                for (const auto& [name, value] : segments) {
                    names->addItem(text(name));
                }
            }
            const auto named = std::ranges::find_if(segments, [&](const auto& segment) {
                return segment.second == used->value || ParamValue(segment.first) == used->value;
            });
            names->setCurrentIndex(
                named == segments.end() ? -1 : static_cast<int>(named - segments.begin()));
            namesRow->setVisible(!segments.empty());
            number->setVisible(segments.empty());
        });
    auto* either = new QWidget;
    QVBoxLayout* layout = stackIn(either, 0);
    layout->addWidget(number);
    layout->addWidget(namesRow);
    return either;
}

} // namespace voxcaliper::ui
