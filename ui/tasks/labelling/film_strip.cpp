#include "ui/tasks/labelling/film_strip.h"

#include "engine/io/readers.h"
#include "ui/session/session.h"
#include "ui/tasks/labelling/label_state.h"
#include "ui/widgets/thumbnails.h"
#include "ui/widgets/widgets.h"

#include "engine/detections/review.h"
#include <QCache>
#include <QPainter>
#include <QThreadPool>

namespace voxcaliper::ui {

namespace {

constexpr QSize tileSize(96, 56);

QPixmap tileFor(const QImage* picture, const Labelling& labelling, const QColor& accent) {
    QPixmap tile(2 * tileSize);
    tile.setDevicePixelRatio(2);
    tile.fill(Qt::black);
    QPainter painter(&tile);
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    const QRect whole({}, tileSize);
    if (picture != nullptr && picture->isNull()) {
        icon("hidden").paint(&painter, whole.adjusted(16, 16, -16, -16));
    } else if (picture != nullptr) {
        QRect area({}, picture->size().scaled(tileSize, Qt::KeepAspectRatio));
        area.moveCenter(whole.center());
        painter.drawImage(area, *picture);
    }
    const auto addBadge = [&](const QRect& area, const QColor& colour) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(colour);
        painter.drawRoundedRect(area, 8, 8);
        return area;
    };
    if (!labelling.objects.empty()) {
        const QString count = QString::number(labelling.objects.size());
        const QRect badge =
            addBadge({3, 3, painter.fontMetrics().horizontalAdvance(count) + 10, 16},
                     QColor(11, 13, 16, 200));
        painter.setPen(Qt::white);
        painter.drawText(badge, Qt::AlignCenter, count);
    }
    if (labelling.isDone) {
        icon("tick").paint(&painter, addBadge({tileSize.width() - 21, 3, 18, 18}, accent));
    }
    return tile;
}

} // namespace

/// Thumbnails are read on a thread of their own, when they first come into view.
class FilmStrip::Model : public QAbstractListModel {
public:
    explicit Model(FilmStrip* strip) : QAbstractListModel(strip), strip_(strip) {
        readers_.setMaxThreadCount(1);
    }
    ~Model() override {
        readers_.clear();
        readers_.waitForDone();
    }

    void show(const Items& items) {
        if (items.size() != items_.size()) {
            beginResetModel();
            items_ = items;
            endResetModel();
        } else {
            items_ = items;
            strip_->viewport()->update();
        }
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(items_.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const Item& item = items_[index.row()];
        const Source& source = item.sources.front();
        if (role == Qt::DisplayRole) {
            return QString::fromStdString(source.name());
        }
        if (role == Qt::AccessibleDescriptionRole) {
            return item.attached.get<Labelling>().isDone ? FilmStrip::tr("Done") : QString();
        }
        if (role == Qt::SizeHintRole) {
            return tileSize + QSize(10, 26);
        }
        if (role != Qt::DecorationRole) {
            return {};
        }
        if (!pictures_.contains(source.opening) && !wanted_.contains(source.opening)) {
            read(source);
        }
        return QIcon(tileFor(pictures_.object(source.opening), item.attached.get<Labelling>(),
                             strip_->palette().highlight().color()));
    }

private:
    void read(const Source& source) const {
        wanted_.insert(source.opening);
        const auto work = [this, source] {
            const std::optional<Image> small =
                io::thumbnailOf([&] { return source.load(source, {}, {}).image; });
            QMetaObject::invokeMethod(strip_, [this, key = source.opening,
                                               picture = small ? pictureOf(*small) : QImage()] {
                wanted_.remove(key);
                pictures_.insert(key, new QImage(picture));
                strip_->viewport()->update();
            });
        };
        readers_.start(work, ++requests_); // What was scrolled to last goes first.
    }

    FilmStrip* strip_;
    Items items_;
    mutable QCache<std::uint64_t, QImage> pictures_{300};
    mutable QSet<std::uint64_t> wanted_;
    mutable int requests_ = 0;
    mutable QThreadPool readers_;
};

FilmStrip::FilmStrip(Session& session, LabelState& state) {
    setObjectName("filmStrip");
    setAccessibleName(tr("Images"));
    auto* images = new Model(this);
    setModel(images);
    setViewMode(IconMode);
    setMovement(Static);
    setWrapping(false);
    setUniformItemSizes(true);
    setIconSize(tileSize);
    setTextElideMode(Qt::ElideLeft);
    setHorizontalScrollMode(ScrollPerPixel);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFixedHeight(tileSize.height() + 40);
    setFocusPolicy(Qt::NoFocus);
    hide();

    connect(this, &QListView::pressed, this,
            [&state](const QModelIndex& index) { state.goToItem(index.row()); });
    connect(&session, &Session::documentChanged, this, [this, images, &session] {
        const Document& document = session.document();
        images->show(document.items);
        setVisible(document.items.size() > 1 && reviewIn(document.pipeline).empty());
        setCurrentIndex(images->index(static_cast<int>(document.currentItem)));
    });
}

} // namespace voxcaliper::ui
