#include "ui/tuning/axis_chooser.h"

#include "ui/session/session.h"
#include "ui/widgets/widgets.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>

namespace voxcaliper::ui {

AxisChooser::AxisChooser(Session& session, const QString& name, const QString& label)
    : parameter_(makeCombo(name)) {
    parameter_->setAccessibleName(label);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setSpacing(4);
    grid->setColumnMinimumWidth(0, 48);
    grid->addWidget(makeLabel(label), 0, 0);
    grid->addWidget(parameter_, 0, 1, 1, 3);
    grid->addWidget(makeLabel(tr("to")), 1, 2);
    for (const bool isLast : {false, true}) {
        QLineEdit* field = ends_.at(isLast ? 1 : 0) = new QLineEdit;
        field->setObjectName(name + (isLast ? ".to" : ".from"));
        field->setAccessibleName(isLast ? tr("To") : tr("From"));
        grid->addWidget(field, 1, isLast ? 3 : 1);
        connect(field, &QLineEdit::editingFinished, this, [this, field, isLast, &session] {
            const QString text = field->text().trimmed();
            const std::optional<double> value = (isLast ? range_.to : range_.from) =
                parseNumber(text);
            if (!value && !text.isEmpty()) {
                field->clear();
                emit session.failed(
                    tr("Each end of the range must be a number, not \"%1\".").arg(text));
            }
            emit changed();
        });
    }
    connect(parameter_, &QComboBox::activated, this, [this](int index) {
        choose(chosen_.emplace(choices_.at(index).first));
        emit changed();
    });
}

void AxisChooser::choose(const std::string& name) {
    if (name != range_.name) {
        range_ = {name};
        std::ranges::for_each(ends_, &QLineEdit::clear);
    }
    parameter_->setCurrentIndex(static_cast<int>(
        std::ranges::find(choices_, name, &Choices::value_type::first) - choices_.begin()));
}

void AxisChooser::offer(const Choices& choices, const std::string& usual) {
    if (std::exchange(choices_, choices) != choices) {
        parameter_->clear();
        for (const auto& [name, label] : choices) {
            parameter_->addItem(label);
        }
    }
    std::string best = choices.empty() ? "" : choices.front().first;
    for (const std::string& name : {usual, chosen_.value_or(usual)}) {
        best = std::ranges::count(choices, name, &Choices::value_type::first) > 0 ? name : best;
    }
    choose(best);
}

void AxisChooser::display(const SweepAxis* used) {
    for (QLineEdit* field : ends_) {
        const double* end = used == nullptr
                                ? nullptr
                                : std::get_if<double>(field == ends_[0] ? &used->values.front()
                                                                        : &used->values.back());
        field->setPlaceholderText(end != nullptr ? formatQuantity(*end, used->unit) : "");
        field->setEnabled(!range_.name.empty() && (used == nullptr || end != nullptr));
    }
}

} // namespace voxcaliper::ui
