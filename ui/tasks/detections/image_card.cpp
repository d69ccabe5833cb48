#include "ui/tasks/detections/image_card.h"

#include "engine/annotations/names.h"
#include "engine/detections/images.h"
#include "ui/session/session.h"
#include "ui/tasks/detections/score_table.h"
#include "ui/widgets/widgets.h"

#include "ui/tasks/detections/detection_files.h"
#include <QBoxLayout>
#include <QLabel>

namespace voxcaliper::ui {

namespace {

ScoreTable::Contents imagesOf(const Review& review) {
    ScoreTable::Contents contents{
        ImageCard::tr("Image"), review.set().images.size(), [review](std::size_t row) {
            const DetectedImage& image = review.set().images.at(row);
            const std::string name = image.fileName.empty() ? image.name() : stemOf(image.fileName);
            return QString::fromStdString(image.part.empty() ? name : name + ", " + image.part);
        }};
    if (!review.evaluation) {
        contents.columns = {{ImageCard::tr("Kept"), {}, 0, [review](std::size_t row) {
                                 return static_cast<double>(review.selection->keptByImage[row]);
                             }}};
        return contents;
    }
    const auto countsOf = [review](std::size_t row) { return review.evaluation->byImage[row]; };
    contents.columns = countColumns(countsOf);
    contents.columns.front() = {
        ImageCard::tr("Errors"), ImageCard::tr("False alarms and misses"), 0,
        [=](std::size_t row) { return static_cast<double>(countsOf(row).errors()); }};
    return contents;
}

} // namespace

ImageCard::ImageCard(Session& session)
    : session_(session), table_(new ScoreTable("review.images")) {
    table_->setTextElideMode(Qt::ElideLeft);
    table_->setFixedHeight(250);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 6);
    layout->addWidget(makeLabel(tr("IMAGES"), "heading"));
    layout->addWidget(table_);
    hide();
    connect(&session, &Session::previewChanged, this, &ImageCard::takePreview);
    connect(table_, &ScoreTable::picked, this, &ImageCard::goToImage);
}

void ImageCard::takePreview() {
    const auto& preview = session_.preview();
    const std::shared_ptr<const Review> review = reviewShownIn(session_);
    // Where an image cannot be read or a step fails, the list stays, to get to another.
    if (!review && !reviewIn(session_.document().pipeline).empty() &&
        !session_.document().attached.get<DetectionFiles>().isEmpty()) {
        return;
    }

    set_ = review ? review->selection->set : nullptr;
    table_->display(review ? imagesOf(*review) : ScoreTable::Contents());
    if (session_.isPreviewCurrent()) {
        table_->select(set_ ? imageOf(*set_, preview->document.item()) : std::nullopt);
    }
    setVisible(set_ && set_->images.size() > 1);
}

void ImageCard::goToImage(std::size_t image) {
    const DetectedImage& wanted = set_->images.at(image);
    const Items& items = session_.document().items;
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (items[i].attached.get<DetectedImageId>().id == wanted.id) {
            session_.showItem(i);
            return;
        }
    }
    emit session_.informed(
        tr("The image \"%1\" is missing.").arg(QString::fromStdString(wanted.name())));
}

} // namespace voxcaliper::ui
