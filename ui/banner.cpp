#include "ui/banner.h"

#include "ui/session.h"
#include "ui/widgets.h"

#include <QAbstractTextDocumentLayout>
#include <QHBoxLayout>
#include <QTextEdit>
#include <QToolButton>
#include <QtMath>

namespace voxcaliper::ui {

namespace {

/// Unlike a label, it wraps within a long path, and scrolls where there is much to say.
QTextEdit* makeWrappingText() {
    static constexpr int tallest = 220;
    auto* text = new QTextEdit;
    text->setObjectName("banner.text");
    text->setReadOnly(true);
    text->setFrameStyle(QFrame::NoFrame);
    text->setFocusPolicy(Qt::ClickFocus);
    QObject::connect(
        text->document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, text,
        [text](const QSizeF& size) {
            text->setFixedHeight(std::min(qCeil(size.height()), tallest));
        },
        Qt::QueuedConnection);
    return text;
}

} // namespace

Banner::Banner(Session& session) : text_(makeWrappingText()) {
    setObjectName("banner");
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    QToolButton* dismiss = makeIconButton("close", tr("Dismiss"));
    dismiss->setObjectName("dismiss");
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(10, 5, 6, 5);
    layout->setSpacing(0);
    layout->addWidget(text_, 1);
    layout->addWidget(dismiss, 0, Qt::AlignTop);
    hide();

    const auto say = [this](const QString& message, bool isError) {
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
    connect(&session, &Session::warned, this, [this](const QString& message) {
        warnings_.removeAll(message);
        warnings_ << message;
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
        say(QString::fromStdString(error), !error.empty());
    });
}

QString Banner::text() const {
    return text_->toPlainText();
}

void Banner::refresh() {
    QStringList parts = QStringList{message_, notices_ == dismissed_ ? "" : notices_} + warnings_;
    parts.removeAll(QString());
    if (const QString wanted = parts.join('\n'); wanted != text()) {
        text_->setPlainText(wanted);
    }
    setVisible(!text().isEmpty());
    setLook(this, "isError", isError_);
}

} // namespace voxcaliper::ui
