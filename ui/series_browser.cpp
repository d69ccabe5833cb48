#include "ui/series_browser.h"

#include "engine/layer_style.h"
#include "ui/widgets.h"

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

QImage pictureOf(const Image& image) {
    const Geometry& grid = image.geometry;
    const ValueRange window = automaticWindow(image, *image.channels.front()->summary({}));
    QImage picture(static_cast<int>(grid.size[0]), static_cast<int>(grid.size[1]),
                   QImage::Format_RGB32);
    for (int i = 0; i < picture.width() * picture.height(); ++i) {
        const auto level = [&](int part) {
            const double value =
                image.channels.at(image.content == Content::Colour ? part : 0)->valueAt(i);
            const double share =
                std::fmin(1, std::fmax(0, (value - window.low) / (window.high - window.low)));
            return qRound(255 * (image.isShownInverted ? 1 - share : share));
        };
        picture.setPixel(i % picture.width(), i / picture.width(),
                         qRgb(level(0), level(1), level(2)));
    }
    return picture;
}

QIcon thumbnailOf(const io::Series& series) {
    QPixmap tile(2 * thumbnailSide, 2 * thumbnailSide);
    tile.fill(Qt::black);
    QPainter painter(&tile);
    if (series.thumbnail) {
        const Geometry& grid = series.thumbnail->geometry;
        const auto side = [&](int axis) {
            return static_cast<double>(grid.size.at(axis)) * grid.spacing.at(axis);
        };
        QRectF area({}, QSizeF(side(0), side(1)).scaled(tile.size(), Qt::KeepAspectRatio));
        area.moveCenter(QRectF(tile.rect()).center());
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        painter.drawImage(area, pictureOf(*series.thumbnail));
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
    layout->addWidget(makeLabel(
        tr("Ctrl+click picks several: the first becomes the image, and the rest its layers."),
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
