#include "ui/help/manual.h"

#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QDialog>
#include <QPushButton>
#include <QScreen>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace voxcaliper::ui {

namespace {

constexpr int pictureWidth = 700;

QString anchorOf(const QString& heading) {
    return heading.toLower().remove(QRegularExpression("[^a-z0-9 -]")).replace(' ', '-');
}

class ManualPage : public QTextBrowser {
public:
    using QTextBrowser::QTextBrowser;

    QVariant loadResource(int type, const QUrl& name) override {
        if (type != QTextDocument::ImageResource) {
            return QTextBrowser::loadResource(type, name);
        }
        QImage picture =
            QImage(":/docs/" + name.fileName())
                .scaledToWidth(qRound(pictureWidth * devicePixelRatio()), Qt::SmoothTransformation);
        picture.setDevicePixelRatio(devicePixelRatio());
        return picture;
    }

protected:
    // Qt's Markdown has no anchors at headings, and no air between paragraphs or in tables.
    void doSetSource(const QUrl& name, QTextDocument::ResourceType type) override {
        QTextBrowser::doSetSource(name, type);
        document()->setDocumentMargin(20);
        for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
            if (auto* table = qobject_cast<QTextTable*>(frame)) {
                QTextTableFormat format = table->format();
                format.setCellPadding(5);
                format.setBorderBrush(palette().button());
                format.setBottomMargin(8);
                table->setFormat(format);
            }
        }
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            QTextCursor cursor(block);
            QTextBlockFormat format = block.blockFormat();
            if (cursor.currentTable() == nullptr &&
                !format.hasProperty(QTextFormat::BlockCodeFence)) {
                format.setTopMargin(format.headingLevel() > 0 ? 18 : 6);
                format.setBottomMargin(6);
                cursor.setBlockFormat(format);
            }
            if (format.headingLevel() > 0) {
                QTextCharFormat anchor;
                anchor.setAnchor(true);
                anchor.setAnchorNames({anchorOf(block.text())});
                cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor);
                cursor.mergeCharFormat(anchor);
            }
        }
        scrollToAnchor(name.fragment());
    }
};

QTextBrowser* makeManual(QWidget& window) {
    auto* dialog = new QDialog(&window);
    dialog->setWindowTitle(QObject::tr("Manual"));
    dialog->resize(QSize(pictureWidth + 90, 760).boundedTo(window.screen()->availableSize() * 0.9));
    auto* page = new ManualPage;
    page->setObjectName("manual");
    page->setOpenExternalLinks(true);
    auto* back = new QPushButton(QObject::tr("Back"));
    back->setEnabled(false);
    back->setAutoDefault(false);
    QObject::connect(back, &QPushButton::clicked, page, &QTextBrowser::backward);
    QObject::connect(page, &QTextBrowser::backwardAvailable, back, &QWidget::setEnabled);
    auto* column = new QVBoxLayout(dialog);
    column->addWidget(back, 0, Qt::AlignLeft);
    column->addWidget(page);
    page->setFocus();
    return page;
}

} // namespace

void showManual(QWidget& window, const QString& page) {
    auto* browser = window.findChild<QTextBrowser*>("manual");
    browser = browser != nullptr ? browser : makeManual(window);
    browser->window()->show();
    browser->window()->activateWindow();
    browser->setSource(QUrl("qrc:/docs/" + page));
}

} // namespace voxcaliper::ui
