#include "ui/panels/input_chooser.h"
#include "engine/graph/channels.h"
#include "ui/session/session.h"
#include "ui/widgets/widgets.h"
#include <QBoxLayout>
#include <QPushButton>

namespace voxcaliper::ui {

namespace {

/// A text and its datum each.
using Entries = std::vector<std::pair<std::string, std::string>>;

/// The list changes only when it must, since it may be open.
void offerEntries(QComboBox& combo, const Entries& entries, const std::string& chosen) {
    QStringList all;
    for (const auto& [text, datum] : entries) {
        all << QString::fromStdString(text) << QString::fromStdString(datum);
    }
    if (combo.property("entries").toStringList() != all) {
        combo.setProperty("entries", all);
        combo.clear();
        for (int i = 0; i < all.size(); i += 2) {
            combo.addItem(all[i], all[i + 1]);
        }
    }
    combo.setCurrentIndex(combo.findData(QString::fromStdString(chosen)));
}

/// What the port gets of an image where no channel is chosen; empty where that is one channel.
std::string wholeNameFor(const Port& port, const Image& image) {
    if (port.kind == Kind::Channels) {
        return InputChooser::tr("All channels").toStdString();
    }
    if (!image.mainChannel && image.content == Content::Colour) {
        return (port.kind == Kind::Scalar ? InputChooser::tr("Luminance")
                                          : InputChooser::tr("Colour"))
            .toStdString();
    }
    return !image.mainChannel && image.segmentation && (port.isRaw || port.kind == Kind::Labels)
               ? InputChooser::tr("All layers").toStdString()
               : "";
}

} // namespace

InputChooser::InputChooser(Session& session, std::string step, const Port& port, QWidget* parent)
    : QWidget(parent), session_(session), step_(std::move(step)), port_(port),
      inputs_(makeCombo(QString::fromStdString(step_ + ".input." + port.key))),
      channels_(makeCombo(QString::fromStdString(step_ + ".channel." + port.key))),
      open_(new QPushButton(tr("Open a file\u2026"))) {
    inputs_->setPlaceholderText(tr("None yet"));
    QVBoxLayout* layout = stackIn(this, 4);
    layout->addWidget(labelled(QString::fromStdString(port.label), inputs_));
    layout->addWidget(labelled(tr("Channel"), channels_));
    channels_->parentWidget()->hide();
    open_->setObjectName(QString::fromStdString(step_ + ".open." + port.key));
    open_->setProperty("role", "primary");
    layout->addWidget(open_);
    open_->hide();
    connect(open_, &QPushButton::clicked, this,
            [this] { emit session_.fileWanted(std::string(step_), port_.key); });
    connect(inputs_, &QComboBox::activated, this, [this] {
        const Ref chosen = inputs_->currentData().toString().toStdString();
        session_.edit(tr("Change input"), [&](Document& document) {
            if (document.pipeline.step(step_).inputs.at(port_.key) != chosen) {
                document.pipeline.connect(step_, port_.key, chosen);
            }
        });
    });
    connect(channels_, &QComboBox::activated, this, [this] {
        session_.edit(tr("Channel"), [&](Document& document) {
            document.pipeline.setChannel(step_, port_.key,
                                         channels_->currentData().toString().toStdString());
        });
    });
}

void InputChooser::display(const Step& step, const StepReport* report) {
    const Document& document = session_.document();
    Entries entries;
    if (port_.isOptional) {
        entries.emplace_back(tr("Not used").toStdString(), "");
    }
    for (const Source& source : document.item().sources) {
        if (holdsValues(port_.kind)) {
            entries.emplace_back(source.name(), source.role);
        }
    }
    for (const Ref& ref : document.pipeline.candidates(step_, port_)) {
        entries.emplace_back(document.nameOf(ref), ref);
    }
    offerEntries(*inputs_, entries, step.inputs.at(port_.key));
    open_->setVisible(holdsValues(port_.kind) && !port_.isOptional &&
                      step.inputs.at(port_.key).empty());
    if (report != nullptr && report->inputs.contains(port_.key)) {
        listChannels(step, report->inputs.at(port_.key));
    }
}

void InputChooser::listChannels(const Step& step, const Image& image) {
    std::string chosen = step.channelOf(port_.key);
    Entries entries;
    if (const std::string whole = wholeNameFor(port_, image); !whole.empty()) {
        entries.emplace_back(whole, "");
    } else if (chosen.empty()) {
        chosen = std::to_string(image.mainChannel.value_or(0));
    }
    for (int channel = 0; channel < std::ssize(image.channels); ++channel) {
        entries.emplace_back(channelName(image, channel), channelChoice(image, channel));
        chosen = chosen == std::to_string(channel) || chosen == entries.back().first
                     ? entries.back().second
                     : chosen;
    }
    offerEntries(*channels_, entries, chosen);
    channels_->parentWidget()->setVisible(image.channels.size() > (image.hasAlpha ? 2 : 1) ||
                                          !step.channelOf(port_.key).empty());
}

QString whatItReads(const Document& document, const Step& step) {
    QStringList names;
    for (const Port& port : step.operation->inputs) {
        const Ref& ref = step.inputs.at(port.key);
        if (ref.empty() && port.isOptional) {
            continue;
        }
        const std::string channel = step.channelOf(port.key);
        const bool isOpen =
            !ref.empty() && (!namesSource(ref) ||
                             std::ranges::count(document.item().sources, ref, &Source::role) > 0);
        names << (!isOpen
                      ? InputChooser::tr("nothing")
                      : QString::fromStdString(document.nameOf(ref) +
                                               (channel.empty() ? "" : ", channel " + channel)));
    }
    return names.isEmpty()
               ? ""
               : InputChooser::tr("Reads %1").arg(names.join(InputChooser::tr(" and ")));
}

} // namespace voxcaliper::ui
