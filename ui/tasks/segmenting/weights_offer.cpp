#include "ui/tasks/segmenting/weights_offer.h"

#include "engine/graph/off_thread.h"
#include "engine/models/sam.h"
#include "ui/session/session.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace voxcaliper::ui {

QWidget* makeWeightsOffer(Session& session, const std::function<void()>& got) {
    auto* offer = new QWidget;
    QVBoxLayout* layout = stackIn(offer, 4);
    layout->addWidget(makeLabel(
        QObject::tr(
            "SAM needs its weights once: 156 MB from Meta, on huggingface.co, under the Apache 2.0 "
            "licence. Your images stay on this computer."),
        "help"));
    auto* row = new QHBoxLayout;
    layout->addLayout(row);
    // In the background, so that files can be opened and saved meanwhile.
    const auto fetch = [=, &session](const std::filesystem::path& folder) {
        offer->setEnabled(false);
        const auto work = [folder](Evaluator&, const Device& device) {
            runOffThread(device, [&](const Device& cpu) {
                folder.empty() ? samWeights().download(cpu) : samWeights().copyFrom(folder);
            });
        };
        session.runInBackground(Priority::Sweep, "Getting SAM's weights", work,
                                [=](const Outcome&) {
                                    offer->setEnabled(true);
                                    got();
                                });
    };
    const auto add = [&](const char* name, const QString& text, const auto& act) {
        auto* button = new QPushButton(text);
        button->setObjectName(name);
        QObject::connect(button, &QPushButton::clicked, offer, act);
        row->addWidget(button);
    };
    add("sam.download", QObject::tr("Download"), [=] { fetch({}); });
    add("sam.folder", QObject::tr("Use a folder\u2026"), [=] {
        if (const QString folder =
                askForDirectory(offer, QObject::tr("The folder with model.safetensors"));
            !folder.isEmpty()) {
            fetch(folder.toStdString());
        }
    });
    return offer;
}

} // namespace voxcaliper::ui
