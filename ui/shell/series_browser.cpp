#include "ui/shell/series_browser.h"

#include "ui/widgets/thumbnails.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QDialog>
#include <QDialogButtonBox>
#include <QHeaderView>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QTreeWidget>

namespace voxcaliper::ui {

namespace {

constexpr int thumbnailSide = 80;

QString tr(const char* text) {
    return QCoreApplication::translate("SeriesBrowser", text);
}

QIcon thumbnailOf(const io::Series& series) {
    QPixmap tile(2 * thumbnailSide, 2 * thumbnailSide);
    tile.fill(Qt::black);
    QPainter painter(&tile);
    if (series.thumbnail) {
        const QImage picture = pictureOf(*series.thumbnail);
        QRectF area({}, picture.size().scaled(tile.size(), Qt::KeepAspectRatio));
        area.moveCenter(QRectF(tile.rect()).center());
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        painter.drawImage(area, picture);
    } else {
        icon(series.isSegmentation ? "layer" : "hidden")
            .paint(&painter, tile.rect().adjusted(48, 48, -48, -48));
    }
    painter.end();
    QIcon untinted(tile);
    untinted.addPixmap(tile, QIcon::Selected);
    return untinted;
}

} // namespace

std::vector<int> askForSeries(QWidget* parent, const std::string& name,
                              const std::vector<io::Series>& all) {
    QDialog dialog(parent);
    dialog.setWindowTitle(tr("Choose a series"));
    dialog.resize(680, 600);
    auto* list = new QTreeWidget;
    list->setObjectName("series");
    list->setHeaderLabels({tr("Series"), tr("Description"), tr("Modality"), tr("Size")});
    list->setRootIsDecorated(false);
    list->setSelectionMode(QAbstractItemView::ExtendedSelection);
    list->setIconSize({thumbnailSide, thumbnailSide});
    for (const io::Series& series : all) {
        const auto [x, y, z] = series.size;
        auto* row = new QTreeWidgetItem(
            {QString::number(list->topLevelItemCount()), QString::fromStdString(series.description),
             QString::fromStdString(series.modality),
             x == 0 ? "" : QString("%1 \u00d7 %2 \u00d7 %3").arg(x).arg(y).arg(z)});
        row->setIcon(0, thumbnailOf(series));
        list->addTopLevelItem(row);
    }
    list->header()->setStretchLastSection(false);
    list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    list->header()->setSectionResizeMode(1, QHeaderView::Stretch);
    list->setCurrentItem(list->topLevelItem(0));

    auto* buttons = new QDialogButtonBox;
    QPushButton* open = buttons->addButton(tr("Open"), QDialogButtonBox::AcceptRole);
    buttons->addButton(tr("Cancel"), QDialogButtonBox::RejectRole);
    open->setObjectName("series.open");
    open->setProperty("role", "primary");
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    QObject::connect(list, &QTreeWidget::itemDoubleClicked, &dialog, &QDialog::accept);
    QObject::connect(list, &QTreeWidget::itemSelectionChanged, open,
                     [=] { open->setEnabled(!list->selectedItems().isEmpty()); });
    auto* layout = new QVBoxLayout(&dialog);
    layout->addWidget(makeLabel(
        tr("\"%1\" holds %2 series").arg(QString::fromStdString(name), QString::number(all.size())),
        "strong"));
    layout->addWidget(makeLabel(tr("Ctrl+click to pick several. The first becomes the image, and "
                                   "the others become its layers."),
                                "help"));
    layout->addWidget(list);
    layout->addWidget(buttons);

    if (dialog.exec() != QDialog::Accepted) {
        return {};
    }
    std::vector<int> chosen;
    for (int row = 0; row < list->topLevelItemCount(); ++row) {
        if (list->topLevelItem(row)->isSelected()) {
            chosen.push_back(row);
        }
    }
    return chosen;
}

} // namespace voxcaliper::ui
