#include "ui/panels/step_card.h"
#include "engine/graph/placing.h"
#include "ui/panels/input_chooser.h"
#include "ui/panels/step_form.h"
#include "ui/session/session.h"
#include "ui/session/wording.h"
#include "ui/widgets/widgets.h"
#include <QApplication>
#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMouseEvent>
#include <QStyle>
#include <QToolButton>

namespace voxcaliper::ui {

StepCard::StepCard(Session& session, const Step& step, bool isOpen, QWidget* parent)
    : QFrame(parent), session_(session), id_(step.id), operation_(step.operation),
      switch_(new QCheckBox(this)),
      title_(makeIconButton("right", worded(step.operation->help, session.document()))),
      reads_(makeLabel({}, "help")), note_(makeLabel({}, "help")) {
    setObjectName("card");
    switch_->setObjectName(nameOf("on"));
    switch_->setToolTip(tr("Switch this step off, or on again"));
    switch_->setAccessibleName(tr("On"));
    title_->setObjectName(nameOf("title"));
    title_->setProperty("role", "strong");
    title_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    title_->setCheckable(true);
    title_->installEventFilter(this);
    reads_->setObjectName(nameOf("reads"));
    note_->setObjectName(nameOf("note"));
    QToolButton* more = makeIconButton("more", tr("Rename or move this step"));
    more->setObjectName(nameOf("more"));
    QToolButton* remove = makeIconButton("close", tr("Remove this step"));
    remove->setObjectName(nameOf("remove"));

    QVBoxLayout* layout = stackIn(this, 2);
    layout->setContentsMargins(6, 4, 6, 4);
    auto* header = new QHBoxLayout;
    layout->addLayout(header);
    header->setSpacing(0);
    header->addWidget(title_, 1);
    header->addWidget(switch_);
    header->addWidget(more);
    header->addWidget(remove);
    layout->addWidget(reads_);
    layout->addWidget(note_);
    note_->hide();

    title_->setChecked(isOpen);
    setOpen(isOpen);
    connect(title_, &QToolButton::toggled, this, [this](bool open) {
        setOpen(open);
        emit session_.documentChanged(); // Fills a new form.
    });
    connect(switch_, &QCheckBox::clicked, this, [this](bool on) {
        change(on ? tr("Switch step on") : tr("Switch step off"),
               [&](Document& document) { document.pipeline.switchStep(id_, on); });
    });
    connect(more, &QToolButton::clicked, this,
            [=, this] { showMenu(more->mapToGlobal(more->rect().bottomLeft())); });
    connect(remove, &QToolButton::clicked, this, [this] {
        change(tr("Remove step"), [&](Document& document) { document.removeStep(id_); });
    });
}

void StepCard::change(const QString& label, const std::function<void(Document&)>& change) {
    if (session_.document().pipeline.has(id_)) {
        session_.edit(label, change);
    }
}

void StepCard::setOpen(bool isOpen) {
    if (isOpen && form_ == nullptr && session_.document().pipeline.has(id_)) {
        layout()->addWidget(
            form_ = new StepForm(session_, session_.document().pipeline.step(id_), this));
    }
    title_->setIcon(icon(isOpen ? "down" : "right"));
}

void StepCard::display(const Step& step, const StepReport* report, bool isIdle, bool isWaiting) {
    const bool showsForm = title_->isChecked() && step.isOn;

    const bool hasFailed = report != nullptr && !report->error.empty() && !isWaiting;
    title_->setAccessibleName(QString::fromStdString(step.label()));
    wrapTitle();
    switch_->setChecked(step.isOn);
    reads_->setText(showsForm    ? ""
                    : !step.isOn ? tr("Switched off")
                                 : whatItReads(session_.document(), step));
    reads_->setVisible(!reads_->text().isEmpty());
    note_->setText(hasFailed ? worded(report->question ? report->question->cause() : report->error,
                                      session_.document())
                   : isWaiting ? tr("This step waits for the ones above.")
                   : isIdle    ? tr("No measurement uses this step yet. Add a measurement, or drag "
                                    "this step by its title to above the step that should read it.")
                               : "");
    note_->setVisible(!note_->text().isEmpty());
    setLook(note_, "failed", hasFailed && !report->isPrompt);
    setLook(this, "idle", isIdle || !step.isOn);
    setLook(title_, "idle", isIdle || !step.isOn);
    if (form_ != nullptr) {
        form_->setVisible(showsForm);
    }
    if (form_ != nullptr && showsForm) {
        form_->display(step, report);
    }
}

// A button cannot wrap its text, and would cut a long title short.
void StepCard::wrapTitle() {
    constexpr int besideTheText = 36;
    QStringList lines{QString()};
    for (const QString& word : title_->accessibleName().split(' ')) {
        const QString longer = (lines.back() + ' ' + word).trimmed();
        const bool fits =
            title_->fontMetrics().horizontalAdvance(longer) <= title_->width() - besideTheText;
        (fits || lines.back().isEmpty() ? lines.back() : lines.emplace_back()) =
            fits ? longer : word;
    }
    title_->setText(lines.join('\n').replace('&', "&&"));
}

void StepCard::showMenu(const QPoint& place) {
    if (!session_.document().pipeline.has(id_)) {
        return;
    }
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(tr("Rename"), this, &StepCard::beginRenaming)->setObjectName(nameOf("rename"));
    const Pipeline& pipeline = session_.document().pipeline;
    const std::size_t own = pipeline.indexOf(id_);
    for (const auto& [text, to] : {std::pair{tr("Move up"), own - 1}, {tr("Move down"), own + 1}}) {
        const auto move = [this, wanted = to] {
            change(tr("Move step"),
                   [&](Document& document) { moveStep(document.pipeline, id_, wanted); });
        };
        menu->addAction(text, this, move)->setEnabled(to < pipeline.allSteps().size());
    }
    menu->popup(place);
}

void StepCard::beginRenaming() {
    if (!session_.document().pipeline.has(id_)) {
        return;
    }
    const Step& step = session_.document().pipeline.step(id_);
    auto* field = new QLineEdit(QString::fromStdString(step.name), this);
    field->setObjectName(nameOf("name"));
    field->setPlaceholderText(QString::fromStdString(step.operation->label));
    field->setGeometry(title_->geometry());
    field->selectAll();
    field->show();
    field->setFocus();
    field->installEventFilter(this);
    connect(field, &QLineEdit::returnPressed, field, &QWidget::clearFocus);
}

bool StepCard::eventFilter(QObject* watched, QEvent* event) {
    if (auto* field = qobject_cast<QLineEdit*>(watched)) {
        const auto* key = dynamic_cast<QKeyEvent*>(event);
        const bool cancels = key != nullptr && key->key() == Qt::Key_Escape;
        if (cancels || event->type() == QEvent::FocusOut) {
            const bool isTyped = !cancels && field->isModified();
            const std::string name = field->text().simplified().toStdString();
            field->removeEventFilter(this);
            discard(field);
            if (isTyped) {
                change(tr("Rename step"),
                       [&](Document& document) { document.pipeline.rename(id_, name); });
            }
        }
        return cancels;
    }
    if (event->type() == QEvent::Resize) {
        wrapTitle();
    }
    const auto* mouse = dynamic_cast<QMouseEvent*>(event);
    if (mouse == nullptr) {
        return false;
    }
    const QPoint place = mouse->globalPosition().toPoint();
    if (event->type() == QEvent::MouseButtonDblClick) {
        title_->toggle(); // Takes back what the first click did.
        beginRenaming();
        return true;
    }
    if (event->type() == QEvent::MouseButtonPress) {
        pressedAt_ = place;
    } else if (event->type() == QEvent::MouseButtonRelease && std::exchange(isDragged_, false)) {
        title_->setDown(false);
        emit dropped(place);
    } else if (mouse->buttons().testFlag(Qt::LeftButton) &&
               (isDragged_ ||
                (place - pressedAt_).manhattanLength() >= QApplication::startDragDistance())) {
        isDragged_ = true;
        emit dragged(place);
    }
    return isDragged_;
}

} // namespace voxcaliper::ui
