#include "ui/shell/banner.h"

#include "engine/graph/cropping.h"
#include "engine/graph/lining_up.h"
#include "ui/session/session.h"
#include "ui/session/wording.h"
#include "ui/widgets/widgets.h"

#include <QAbstractTextDocumentLayout>
#include <QHBoxLayout>
#include <QPushButton>
#include <QTextEdit>
#include <QToolButton>
#include <QtMath>

namespace voxcaliper::ui {

namespace {

/// Unlike a label, it wraps within a long path, and scrolls where there is much to say.
QTextEdit* makeWrappingText() {

    auto* text = new QTextEdit;
    text->setObjectName("banner.text");
    text->setReadOnly(true);
    text->setFrameStyle(QFrame::NoFrame);
    text->setFocusPolicy(Qt::ClickFocus);
    QObject::connect(
        text->document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, text,
        [text](const QSizeF& size) {
            text->setFixedHeight(std::min(qCeil(size.height()), text->window()->height() / 4));
        },
        Qt::QueuedConnection);
    return text;
}

} // namespace

Banner::Banner(Session& session)
    : session_(session), text_(makeWrappingText()), answers_(new QVBoxLayout) {
    setObjectName("banner");
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    QToolButton* dismiss = makeIconButton("close", tr("Dismiss"));
    dismiss->setObjectName("dismiss");
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(10, 5, 6, 5);
    layout->setSpacing(0);
    auto* column = new QVBoxLayout;
    column->addWidget(text_);
    column->addLayout(answers_);
    answers_->setSpacing(4);
    layout->addLayout(column, 1);
    layout->addWidget(dismiss, 0, Qt::AlignTop);
    hide();

    const auto say = [this](const QString& message, bool isError) {
        while (const QLayoutItem* item = answers_->takeAt(0)) {
            item->widget()->hide();
            item->widget()->deleteLater(); // Its own click may have led here.
            delete item;
        }
        message_ = message;
        isError_ = isError;
        refresh();
    };
    connect(dismiss, &QToolButton::clicked, this, [this, say] {
        dismissed_ = notices_;
        warnings_.clear();
        say({}, false);
    });
    connect(&session, &Session::failed, this,
            [say](const QString& message) { say(message, true); });
    connect(&session, &Session::informed, this,
            [say](const QString& message) { say(message, false); });
    connect(&session, &Session::cancelled, this, [this, &session, say] {
        say(tr("Cancelled. The views and numbers are not up to date."), false);
        offer(tr("Resume"), [&session, say] {
            say({}, false);
            session.recompute();
        });
    });
    connect(&session, &Session::asked, this,
            [this, say](const Question& question, const Reply& reply) {
                say(QString::fromStdString(question.cause()), true);
                for (const auto& [value, label] : question.doubt().answers) {
                    offer(QString::fromStdString(label),
                          [say, reply, answers = Answers{{question.doubt().key, value}}] {
                              say({}, false);
                              reply(answers);
                          });
                }
            });
    connect(&session, &Session::warned, this, [this](const QString& message) {
        warnings_.removeAll(message);
        warnings_ << message;
        refresh();
    });
    connect(&session, &Session::warningLapsed, this, [this](const QString& message) {
        warnings_.removeAll(message);
        refresh();
    });
    connect(&session, &Session::opened, this, [this] { warnings_.clear(); });
    connect(&session, &Session::previewChanged, this, [this, &session, say] {
        QStringList notices;
        if (session.preview()) {
            for (const std::string& notice : session.preview()->notices) {
                notices << QString::fromStdString(notice);
            }
        }
        notices_ = notices.join('\n');
        dismissed_ = dismissed_ == notices_ ? dismissed_ : QString();
        const std::string error = session.preview() ? session.preview()->error() : "";
        // The step's card has the lines under the first, such as a traceback.
        say(QString::fromStdString(error).section('\n', 0, 0),
            session.preview() && session.preview()->hasFault());
        if (session.preview() &&
            lacksSliceSpacing(session.preview()->sources.at(Ref(mainRole)).geometry)) {
            offer(tr("Enter the slice spacing\u2026"), [this] { emit calibrationWanted(); });
        }
        if (error.ends_with(cropAdvice)) {
            offer(tr("Crop around the crosshair"), [this] { emit cropWanted(); });
        }
    });
}

void Banner::offer(const QString& label, const std::function<void()>& act) {
    auto* button = new QPushButton(label);
    button->setObjectName(QString("banner.answer.%1").arg(answers_->count()));
    answers_->addWidget(button);
    connect(button, &QPushButton::clicked, this, act);
}

QString Banner::text() const {
    return text_->toPlainText();
}

void Banner::refresh() {
    QStringList parts = QStringList{message_, notices_ == dismissed_ ? "" : notices_} + warnings_;
    parts.removeAll(QString());
    if (const QString wanted = worded(parts.join('\n'), session_.document()); wanted != text()) {
        text_->setPlainText(wanted);
    }
    setVisible(!text().isEmpty());
    setLook(this, "isError", isError_);
}

} // namespace voxcaliper::ui
