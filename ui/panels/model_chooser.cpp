#include "ui/panels/model_chooser.h"

#include "engine/graph/off_thread.h"
#include "engine/io/replace_file.h"
#include "ui/session/session.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/flow_layout.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace voxcaliper::ui {

ModelChooser::ModelChooser(Session& session, std::string step, const ModelSpec& spec,
                           QWidget* parent)
    : QWidget(parent), session_(session), step_(std::move(step)), spec_(spec),
      noun_(QString::fromStdString(spec.noun)), state_(makeLabel({}, "help")) {
    const QString name = QString::fromStdString(step_ + ".model");
    state_->setObjectName(name);
    auto* buttons = new FlowLayout({4, 4});
    const auto add = [&](const QString& part, const QString& text, const auto& act) {
        auto* button = new QPushButton(text);
        button->setObjectName(name + part);
        connect(button, &QPushButton::clicked, this, act);
        buttons->addWidget(button);
        return button;
    };
    QVBoxLayout* layout = stackIn(this, 4);
    layout->addWidget(state_);
    layout->addLayout(buttons);
    if (spec.learn) {
        add(".save", tr("Save %1\u2026").arg(noun_), [this] { save(); });
    }
    add(".open", tr("Open %1\u2026").arg(noun_), [this] { open(); });
    remove_ =
        add(".remove", spec.learn ? tr("Learn from strokes") : tr("Use the built-in one"), [this] {
            session_.edit(tr("Remove model"), [&](Document& document) {
                document.pipeline.setModel(step_, std::nullopt);
            });
        });
}

void ModelChooser::display(const Step& step) {
    const bool learns = step.operation->learns();
    remove_->setVisible(step.model && !spec_.isRequired);
    state_->setVisible(step.model || !spec_.isRequired);
    if (step.model) {
        state_->setText((learns ? tr("It uses the %1 \"%2\", and takes no strokes.")
                                : tr("It uses the %1 \"%2\"."))
                            .arg(noun_, QString::fromStdString(step.model->name())));
    } else {
        state_->setText((learns
                             ? tr("The %1 learns from the strokes on all of the project's images.")
                             : tr("It uses the built-in %1."))
                            .arg(noun_));
    }
}

// The form may be gone by the time that the work is done, so that takes copies.
void ModelChooser::open() {
    Session& session = session_;
    const std::string step = step_;
    const std::filesystem::path path =
        askForFile(window(), tr("Open %1").arg(noun_),
                   QString::fromStdString(spec_.files) + tr(";;All files (*)"))
            .toStdString();
    if (path.empty()) {
        return;
    }
    const auto model = std::make_shared<std::optional<Model>>();
    const auto read = [=, reader = spec_.read](Evaluator&, const Device& device) {
        runOffThread(device, [&](const Device&) { *model = reader(path); });
    };
    session.runOpening("Opening " + path.filename().string(), read, [=, &session] {
        session.edit(tr("Open model"),
                     [&](Document& document) { document.pipeline.setModel(step, *model); });
    });
}

void ModelChooser::save() {
    Session& session = session_;
    const std::string step = step_;
    const std::filesystem::path path = askWhereToSave(window(), tr("Save %1").arg(noun_), noun_,
                                                      {QString::fromStdString(spec_.files)})
                                           .toStdString();
    if (path.empty()) {
        return;
    }
    session.save(path, [=](Evaluator& evaluator, const Device& device) {
        const Document& document = evaluator.document();
        if (const auto model =
                evaluator.modelOf(document.pipeline.step(step), document.currentItem)) {
            runOffThread(device, [&](const Device&) {
                io::replaceFile(path, [&](std::ostream& file) { file << model->bytes(); });
            });
        }
    });
}

} // namespace voxcaliper::ui
