#include "ui/tuning/tune_panel.h"

#include "engine/graph/off_thread.h"
#include "engine/tuning/examples.h"
#include "kernels/runtime/error.h"
#include "ui/session/session.h"
#include "ui/tuning/axis_chooser.h"
#include "ui/tuning/sweep_plot.h"
#include "ui/tuning/sweeper.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/widgets.h"

#include "engine/detections/review.h"
#include "engine/io/csv.h"
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

namespace voxcaliper::ui {

namespace {

/// The numbers and choices that matter, and those of classes that have their own.
AxisChooser::Choices parametersOf(const Preview& preview) {
    AxisChooser::Choices choices;
    for (const Step& step : preview.document.pipeline.steps()) {
        const UsedParams& used = preview.steps.at(step.id).params;
        const auto add = [&](const std::string& key, const std::string& label) {
            const QString own = QString::fromStdString(label);
            const bool isTaken = std::ranges::count(choices | std::views::values, own) > 0;
            choices.emplace_back(step.id + '.' + key,
                                 isTaken ? own + " (" + QString::fromStdString(step.label()) + ')'
                                         : own);
        };
        for (const Param& param : step.operation->params) {
            const bool isSweepable =
                param.kind == ParamKind::Number || param.kind == ParamKind::Choice;
            if (isSweepable && (used.empty() || mattersIn(param, used))) {
                const auto ofAClass = step.settings.lower_bound(param.key + classMark);
                const bool isOverridden = ofAClass != step.settings.end() &&
                                          ofAClass->first.starts_with(param.key + classMark);
                add(param.key, param.label + (isOverridden ? " of other classes" : ""));
            }
        }
        for (const auto& [key, value] : step.settings) {
            if (const std::string name = splitClassKey(key).second; !name.empty()) {
                add(key, step.operation->findParam(key)->label + " of " + name);
            }
        }
    }
    return choices;
}

std::vector<ParamValue> presentValues(const Preview& preview, const Sweep& sweep) {
    std::vector<ParamValue> values;
    for (const SweepAxis& axis : sweep.axes) {
        const auto report = preview.steps.find(axis.step());
        if (report != preview.steps.end() && report->second.params.contains(axis.key())) {
            values.push_back(report->second.params.at(axis.key()).value);
        }
    }
    return values;
}

QToolButton* makeTextButton(const QString& name, const QString& text, const QString& help) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setText(text);
    button->setToolTip(help);
    return button;
}

} // namespace

TunePanel::TunePanel(Session& session)
    : session_(session), sweeper_(new Sweeper(session, this)),
      axes_{new AxisChooser(session, "tune.across", tr("X axis")),
            new AxisChooser(session, "tune.up", tr("Y axis"))},
      shown_(makeCombo("tune.number")), plot_(new SweepPlot), status_(makeLabel({}, "help")) {
    setObjectName("card");
    status_->setObjectName("tune.status");
    status_->setMinimumHeight(32);
    shown_->setAccessibleName(tr("Plot"));
    auto* number = new QHBoxLayout;
    number->setSpacing(4);
    number->addWidget(makeLabel(tr("Plot")));
    number->itemAt(0)->widget()->setMinimumWidth(48);
    number->addWidget(shown_, 1);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(makeLabel(tr("TUNE"), "heading"));
    layout->addWidget(examples_ = makeExamples());
    layout->addWidget(plot_);
    layout->addWidget(status_);
    layout->addLayout(makeButtons());
    layout->addLayout(number);
    for (AxisChooser* axis : axes_) {
        layout->addWidget(axis);
        connect(axis, &AxisChooser::changed, this, &TunePanel::takeRanges);
    }
    hide();

    connect(&session, &Session::previewChanged, this, &TunePanel::takeDocument);
    connect(sweeper_, &Sweeper::changed, this, &TunePanel::refresh);
    connect(plot_, &SweepPlot::picked, this, &TunePanel::adopt);
    connect(shown_, &QComboBox::activated, this, [this] {
        wanted_ = shown_->currentData().toString().toStdString();
        refresh();
    });
}

QWidget* TunePanel::makeExamples() {
    QToolButton* load =
        makeTextButton("tune.load", tr("Load"), tr("Loads the marks from a ground-truth file."));
    QToolButton* clear =
        makeTextButton("tune.clear", tr("Clear"), tr("Removes the marks and their region."));
    connect(load, &QToolButton::clicked, this, &TunePanel::askForExamples);
    connect(clear, &QToolButton::clicked, this, [this] {
        session_.edit(tr("Clear examples"),
                      [](Document& document) { document.changeItem(clearExamples); });
    });
    tools_ = new QHBoxLayout;
    tools_->setSpacing(0);
    tools_->addWidget(load);
    tools_->addWidget(clear);
    tools_->addStretch();
    examplesHelp_ = makeLabel({}, "help");
    examplesHelp_->setObjectName("tune.examples");
    auto* examples = new QWidget;
    examples->setObjectName("examples");
    auto* layout = new QVBoxLayout(examples);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addLayout(tools_);
    layout->addWidget(examplesHelp_);
    return examples;
}

QLayout* TunePanel::makeButtons() {
    auto* row = new QHBoxLayout;
    const auto add = [&](const char* name, const QString& text, const std::function<void()>& run) {
        auto* button = new QPushButton(text);
        button->setObjectName(name);
        connect(button, &QPushButton::clicked, this, run);
        row->addWidget(button);
        return button;
    };
    best_ = add("tune.best", tr("Best"), [this] {
        session_.edit(tr("Tuned setting"),
                      [&](Document& document) { sweeper_->sweep().adoptBest(document.pipeline); });
    });
    best_->setProperty("role", "primary");
    best_->setToolTip(
        tr("Applies the setting in the middle of the largest area with the highest F1."));
    stop_ = add("tune.stop", tr("Stop"), [this] {
        sweeper_->state() == Sweeper::State::Running ? sweeper_->stop() : sweeper_->restart();
    });
    export_ = add("tune.export", tr("Export"), [this] { askToExport(); });
    return row;
}

void TunePanel::addTool(QAction* action) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setObjectName(action->objectName().replace("action.", "tool."));
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    tools_->insertWidget(tools_->count() - 3, button);
}

void TunePanel::setOpen(bool isOpen) {
    setVisible(isOpen);
    takeDocument();
}

void TunePanel::takeDocument() {
    const auto& preview = session_.preview();
    if (isHidden() || !preview) {
        sweeper_->setRanges({});
        return;
    }
    const Document& document = preview->document;
    if (std::exchange(task_, taskOf(document)) != task_) {
        wanted_.clear();
        std::ranges::for_each(axes_, &AxisChooser::forgetChoice);
    }
    std::vector<std::string> usual = taskNamed(task_).tuned;
    usual.resize(2);
    AxisChooser::Choices choices = parametersOf(*preview);
    axes_[0]->offer(choices, usual[0]);
    choices.insert(choices.begin(), {"", tr("Nothing")});
    axes_[1]->offer(choices, usual[1]);

    const Examples marked = examplesOf(document.item(), preview->layers.front().image.geometry);
    const auto review = heldIn<Review>(preview->outputOf(reviewIn(document.pipeline)));
    examples_->setVisible(!document.pipeline.lastOutput(Kind::Shapes).empty() ||
                          (review && !review->evaluation));
    examplesHelp_->setText(
        marked.marks.empty()
            ? tr("Mark some real objects (X) to search for the settings that find them.")
        : marked.region ? tr("Marked in the region: %1. Any other object there is a false alarm.")
                              .arg(marked.counted().size())
                        : tr("Marked: %1. Draw a region around them, so that false alarms count.")
                              .arg(marked.marks.size()));
    takeRanges();
    refresh();
}

void TunePanel::takeRanges() {
    std::vector<SweepRange> ranges;
    for (const AxisChooser* axis : axes_) {
        if (!axis->range().name.empty() && !isHidden()) {
            ranges.push_back(axis->range());
        }
    }
    sweeper_->setRanges(ranges);
}

NamedNumber TunePanel::offerNumbers() {
    const std::vector<Sweep::Cell>& cells = sweeper_->sweep().cells;
    const auto first = std::ranges::find_if_not(cells, &Numbers::empty, &Sweep::Cell::numbers);
    if (first == cells.end()) {
        return {};
    }
    const Numbers& numbers = first->numbers;
    QStringList keys;
    for (const NamedNumber& number : numbers) {
        keys << QString::fromStdString(number.key);
    }
    if (shown_->property("keys").toStringList() != keys) {
        shown_->setProperty("keys", keys);
        shown_->clear();
        for (int i = 0; i < keys.size(); ++i) {
            shown_->addItem(QString::fromStdString(numbers[i].label), keys[i]);
        }
    }
    const int chosen = shown_->findData(QString::fromStdString(wanted_));
    shown_->setCurrentIndex(chosen >= 0 ? chosen : std::max(shown_->findData("f1"), 0));
    return numbers.at(shown_->currentIndex());
}

QString TunePanel::status() const {
    const Sweep& sweep = sweeper_->sweep();
    const auto done = std::ranges::count_if(sweep.cells, [](const Sweep::Cell& cell) {
        return !cell.numbers.empty() || !cell.error.empty();
    });
    switch (sweeper_->state()) {
    case Sweeper::State::Off:
        return tr("These steps have nothing to vary.");
    case Sweeper::State::Failed:
        return sweeper_->error();
    case Sweeper::State::Running:
        if (done > 0 && done == std::ssize(sweep.cells)) {
            return tr("Checking whether your other settings do better on automatic\u2026");
        }
        return done == 0 ? tr("Sweeping\u2026")
                         : tr("Sweeping: %1 of %2.").arg(done).arg(sweep.cells.size());
    case Sweeper::State::Stopped:
        return tr("Stopped after %1 settings.").arg(done);
    case Sweeper::State::Finished:
        break;
    }
    const Sweep& winner = sweep.winner();
    if (const std::optional<std::size_t> best = winner.best()) {
        QString setting = settingAt(winner, *best);
        for (const std::string& name : winner.freed) {
            const SweepRange freed{name};
            const Param& param = session_.document().pipeline.paramOf(freed.step(), freed.key());
            setting += tr(", automatic %1").arg(QString::fromStdString(param.label).toLower());
        }
        return tr("Best F1: %1, at %2.")
            .arg(formatNumber(winner.numberAt(*best, "f1"), 3), setting);
    }
    return shown_->findData("f1") >= 0 ? tr("No setting finds a ground-truth object. Try other "
                                            "parameters or a wider range.")
                                       : tr("Click the plot to apply a setting. Where the plot is "
                                            "flat, the result is stable.");
}

void TunePanel::refresh() {
    const Sweep& sweep = sweeper_->sweep();
    const auto& preview = session_.preview();
    const NamedNumber shown = offerNumbers();
    plot_->display(sweep, shown,
                   preview ? presentValues(*preview, sweep) : std::vector<ParamValue>());
    for (std::size_t i = 0; i < axes_.size(); ++i) {
        axes_.at(i)->display(i < sweep.axes.size() ? &sweep.axes[i] : nullptr);
    }
    const Sweeper::State state = sweeper_->state();
    status_->setText(status());
    best_->setEnabled(state != Sweeper::State::Running && sweep.winner().best());
    stop_->setText(state == Sweeper::State::Stopped ? tr("Restart") : tr("Stop"));
    stop_->setEnabled(state == Sweeper::State::Running || state == Sweeper::State::Stopped);
    export_->setEnabled(state == Sweeper::State::Finished);
}

void TunePanel::adopt(std::size_t cell) {
    session_.edit(tr("Tuned setting"),
                  [&](Document& document) { sweeper_->sweep().adopt(cell, document.pipeline); });
}

void TunePanel::askForExamples() {
    const std::filesystem::path path =
        askForFile(this, tr("Load ground truth"),
                   tr("Tables, annotations and label images "
                      "(*.csv *.tsv *.xls *.json *.txt *.png *.tif *.tiff *.nrrd *.nii "
                      "*.nii.gz);;All files (*)"))
            .toStdString();
    if (path.empty()) {
        return;
    }
    const auto made = std::make_shared<Item>();
    const auto read = [=](Evaluator& evaluator, const Device& device) {
        *made = withExamplesFrom(path, evaluator, device.cpu());
    };
    session_.runOpening("Opening " + path.filename().string(), read,
                        [made, session = &session_, before = session_.document().item()] {
                            session->edit(tr("Load examples"), [&](Document& document) {
                                document.changeItem([&](Item& item) {
                                    if (item != before) {
                                        throw Error(
                                            "The image changed while the file was being read. "
                                            "Load the file again.");
                                    }
                                    item = *made;
                                });
                            });
                        });
}

void TunePanel::askToExport() {
    const Table table = sweeper_->sweep().table();
    const std::filesystem::path path =
        askWhereToSave(this, tr("Export the sweep"), "sweep", {"CSV (*.csv)"}).toStdString();
    if (!path.empty()) {
        session_.save(path, [=](Evaluator&, const Device& device) {
            runOffThread(device, [&](const Device&) { writeTable(path, table); });
        });
    }
}

} // namespace voxcaliper::ui
