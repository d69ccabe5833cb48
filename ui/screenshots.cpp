#include "ui/screenshots.h"

#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/off_thread.h"
#include "ui/file_dialogs.h"
#include "ui/main_window.h"
#include "ui/session.h"
#include "ui/views/view_grid.h"
#include "ui/widgets.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFile>
#include <QFormLayout>
#include <QImageWriter>
#include <QPainter>
#include <QPushButton>

namespace voxcaliper::ui {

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
        throw io::fileError("write", path.toStdString(), "A picture's ending is .png.");
    }
    io::replaceFile(path.toStdString(), ".png", [&](const std::filesystem::path& staging) {
        QFile file(staging);
        QImageWriter writer(&file, "png");
        if (!writer.write(image) || !file.flush()) {
            throw Error(file.errorString().toStdString() + '.');
        }
    });
}

namespace {

void askToSavePng(MainWindow& window, const QImage& image, const QString& title,
                  const QString& name) {
    if (const QString path = askWhereToSave(&window, title, name, {"PNG (*.png)"});
        !path.isEmpty()) {
        window.session().save(path.toStdString(), [image, path](Evaluator&, const Device& device) {
            runOffThread(device, [&](const Device&) { writePng(image, path); });
        });
    }
}

} // namespace

void askForFigure(MainWindow& window) {
    submitTypedText(window);
    if (window.session().preview() && window.session().isPreviewCurrent()) {
        QApplication::setOverrideCursor(Qt::WaitCursor); // Software OpenGL takes a second or two.
        const QImage figure = window.views().figure();
        QApplication::restoreOverrideCursor();
        askToSavePng(window, figure, MainWindow::tr("Export figure"), "figure");
    } else {
        emit window.session().informed(
            MainWindow::tr("The views are not up to date yet, so there is no figure."));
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
    QObject::connect(copy, &QPushButton::clicked, &dialog, [&copies] { copies = true; });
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
    } else {
        askToSavePng(window, image, MainWindow::tr("Save screenshot"), "screenshot");
    }
}

} // namespace voxcaliper::ui
