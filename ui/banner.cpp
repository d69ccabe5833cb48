#include "ui/banner.h"

#include "ui/session.h"
#include "ui/widgets.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace voxcaliper::ui {

Banner::Banner(Session& session) : label_(makeLabel()) {
    setObjectName("banner");
    label_->setWordWrap(true);
    label_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    QToolButton* dismiss = makeIconButton("close", tr("Dismiss"));
    dismiss->setObjectName("dismiss");
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(14, 5, 6, 5);
    layout->addWidget(label_, 1);
    layout->addWidget(dismiss);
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
        notices_ = notices.join(' ');
        dismissed_ = dismissed_ == notices_ ? dismissed_ : QString();
        const std::string error = session.preview() ? session.preview()->error() : "";
        say(QString::fromStdString(error), !error.empty());
    });
}

QString Banner::text() const {
    return label_->text();
}

void Banner::refresh() {
    QStringList parts =
        QStringList{message_} + warnings_ + QStringList{notices_ == dismissed_ ? "" : notices_};
    parts.removeAll(QString());
    label_->setText(parts.join(' '));
    setVisible(!text().isEmpty());
    setLook(this, "isError", isError_);
}

} // namespace voxcaliper::ui
