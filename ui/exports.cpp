#include "ui/exports.h"

#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "ui/main_window.h"
#include "ui/session.h"
#include "ui/views/view_grid.h"
#include "ui/widgets.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QImageWriter>
#include <QPainter>
#include <QPushButton>

namespace voxcaliper::ui {

namespace {

/// Each filter ends in "(*.ending)", which a name without an ending gets.
QString askWhereToSave(QWidget* parent, const QString& title, const QString& name,
                       const QStringList& filters) {
    QFileDialog dialog(parent, title);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters(filters);
    const auto useEndingOf = [&dialog](const QString& filter) {
        dialog.setDefaultSuffix(filter.section("*.", 1).chopped(1));
    };
    useEndingOf(filters.front());
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, useEndingOf);
    dialog.selectFile(name);
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

} // namespace

QImage captureWindow(MainWindow& window, double scale) {
    QImage image(window.size() * scale, QImage::Format_RGB32);
    image.setDevicePixelRatio(scale);
    window.render(&image);
    QPainter painter(&image);
    for (QWidget* view : window.views().visibleViews()) {
        painter.drawImage(view->mapTo(&window, QPoint()), ViewGrid::capture(view, scale));
    }
    painter.end();
    image.setDevicePixelRatio(1);
    return image;
}

void writePng(const QImage& image, const QString& path) {
    if (!path.endsWith(".png", Qt::CaseInsensitive)) {
        throw io::fileError("write", path.toStdString(), "A screenshot's ending is .png.");
    }
    io::replaceFile(path.toStdString(), ".png", [&](const std::filesystem::path& staging) {
        QFile file(staging);
        QImageWriter writer(&file, "png");
        if (!writer.write(image) || !file.flush()) {
            throw Error(file.errorString().toStdString() + '.');
        }
    });
}

void askToExportLayer(MainWindow& window) {
    const Ref ref = window.selectedLayer();
    const auto preview = window.session().preview();
    const Layer* layer = preview ? preview->findLayer(ref) : nullptr;
    if (layer == nullptr) {
        return;
    }
    QStringList filters;
    for (const io::Format& format : io::formats()) {
        if (!format.endings.empty()) {
            filters << QString::fromStdString(format.name + " (*" + format.endings.front() + ')');
        }
    }
    // Never after the source, whose name may be a patient's.
    const QString name = QString::fromStdString(namesSource(ref) ? ref : layer->name);
    const QString path =
        askWhereToSave(&window, MainWindow::tr("Export %1").arg(name), name.toLower(), filters);
    if (!path.isEmpty()) {
        window.session().exportLayer(ref, path.toStdString());
    }
}

void askForScreenshot(MainWindow& window) {
    QDialog dialog(&window);
    dialog.setWindowTitle(MainWindow::tr("Screenshot"));
    const QList<QWidget*> views = window.views().visibleViews();
    QComboBox* subject = makeCombo("screenshot.subject");
    subject->addItem(MainWindow::tr("Whole window"));
    for (const QWidget* view : views) {
        subject->addItem(view->accessibleName());
    }
    QComboBox* size = makeCombo("screenshot.scale");
    size->addItems({"1\u00d7", "2\u00d7", "3\u00d7", "4\u00d7"});

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* copy = buttons->addButton(MainWindow::tr("Copy"), QDialogButtonBox::AcceptRole);
    buttons->addButton(MainWindow::tr("Save\u2026"), QDialogButtonBox::AcceptRole)
        ->setObjectName("screenshot.save");
    copy->setObjectName("screenshot.copy");
    bool copies = false;
    QObject::connect(copy, &QPushButton::pressed, &dialog, [&copies] { copies = true; });
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    auto* form = new QFormLayout(&dialog);
    form->addRow(MainWindow::tr("Of"), subject);
    form->addRow(MainWindow::tr("Size"), size);
    form->addRow(buttons);
    if (dialog.exec() != QDialog::Accepted) {
        return;
    }
    const int scale = size->currentIndex() + 1;
    QImage image = subject->currentIndex() == 0
                       ? captureWindow(window, scale)
                       : ViewGrid::capture(views.at(subject->currentIndex() - 1), scale);
    image.setDevicePixelRatio(1);
    if (copies) {
        QApplication::clipboard()->setImage(image);
        emit window.session().informed(MainWindow::tr("The screenshot is on the clipboard."));
    } else if (const QString path = askWhereToSave(&window, MainWindow::tr("Save screenshot"),
                                                   "screenshot", {"PNG (*.png)"});
               !path.isEmpty()) {
        window.session().save(path.toStdString(), [image, path](const Device&) {
            writePng(image, path);
            return std::vector<std::string>();
        });
    }
}

} // namespace voxcaliper::ui
