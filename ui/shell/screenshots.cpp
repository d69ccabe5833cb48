#include "ui/shell/screenshots.h"

#include "engine/graph/off_thread.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "ui/session/session.h"
#include "ui/shell/workbench.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/widgets.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFile>
#include <QFormLayout>
#include <QImageWriter>
#include <QMainWindow>
#include <QPainter>
#include <QPushButton>

namespace voxcaliper::ui {

QImage captureWindow(Workbench& bench, double scale) {
    QImage image(bench.window->size() * scale, QImage::Format_RGB32);
    image.setDevicePixelRatio(scale);
    bench.window->render(&image);
    QPainter painter(&image);
    for (QWidget* view : bench.views->visibleViews()) {
        painter.drawImage(view->mapTo(bench.window, QPoint()), ViewGrid::capture(view, scale));
    }
    painter.end();
    image.setDevicePixelRatio(1);
    return image;
}

void writePng(const QImage& image, const QString& path) {
    if (!path.endsWith(".png", Qt::CaseInsensitive)) {
        throw io::fileError("write", path.toStdString(),
                            "Pictures are saved as PNG. Give it a name that ends in .png.");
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

void askToSavePng(Workbench& bench, const QImage& image, const QString& title,
                  const QString& name) {
    if (const QString path = askWhereToSave(bench.window, title, name, {"PNG (*.png)"});
        !path.isEmpty()) {
        bench.session->save(path.toStdString(), [image, path](Evaluator&, const Device& device) {
            runOffThread(device, [&](const Device&) { writePng(image, path); });
        });
    }
}

} // namespace

void askForScreenshot(Workbench& bench) {
    QDialog dialog(bench.window);
    dialog.setWindowTitle(QObject::tr("Screenshot"));
    const QList<QWidget*> views = bench.views->visibleViews();
    QComboBox* subject = makeCombo("screenshot.subject");
    subject->addItem(QObject::tr("Whole window"));
    for (const QWidget* view : views) {
        subject->addItem(view->accessibleName());
    }
    QComboBox* size = makeCombo("screenshot.scale");
    size->addItems({"1\u00d7", "2\u00d7", "3\u00d7", "4\u00d7"});

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* copy = buttons->addButton(QObject::tr("Copy"), QDialogButtonBox::AcceptRole);
    buttons->addButton(QObject::tr("Save\u2026"), QDialogButtonBox::AcceptRole)
        ->setObjectName("screenshot.save");
    copy->setObjectName("screenshot.copy");
    bool copies = false;
    QObject::connect(copy, &QPushButton::clicked, &dialog, [&copies] { copies = true; });
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    auto* form = new QFormLayout(&dialog);
    form->addRow(QObject::tr("Of"), subject);
    form->addRow(QObject::tr("Size"), size);
    form->addRow(buttons);
    if (dialog.exec() != QDialog::Accepted) {
        return;
    }
    const int scale = size->currentIndex() + 1;
    QImage image = subject->currentIndex() == 0
                       ? captureWindow(bench, scale)
                       : ViewGrid::captureWithLegend(views.at(subject->currentIndex() - 1), scale);
    image.setDevicePixelRatio(1);
    if (copies) {
        QApplication::clipboard()->setImage(image);
        emit bench.session->informed(QObject::tr("The screenshot is on the clipboard."));
    } else {
        askToSavePng(bench, image, QObject::tr("Save screenshot"), "screenshot");
    }
}

} // namespace voxcaliper::ui
