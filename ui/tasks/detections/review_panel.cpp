#include "ui/tasks/detections/review_panel.h"

#include "ui/session/session.h"
#include "ui/tasks/detections/score_table.h"
#include "ui/widgets/plot_frame.h"
#include "ui/widgets/widgets.h"

#include "ui/tasks/detections/detection_files.h"
#include <QBoxLayout>
#include <QPainter>

namespace voxcaliper::ui {

namespace {

/// The first row is that of all classes.
const Quality& qualityAt(const Review& review, std::size_t row) {
    return row == 0 ? review.evaluation->overall : review.evaluation->byClass.at(row - 1);
}

QString classNameAt(const Review& review, std::size_t row) {
    return row == 0 ? ReviewPanel::tr("All classes")
                    : QString::fromStdString(review.set().classes.at(row - 1).name);
}

ScoreTable::Contents classesOf(const Review& review) {
    ScoreTable::Contents contents{ReviewPanel::tr("Class"),
                                  review.set().classes.size() + 1,
                                  std::bind_front(classNameAt, review),
                                  {},
                                  true};
    if (!review.evaluation) {
        contents.columns = {{ReviewPanel::tr("Kept"), {}, 0, [review](std::size_t row) {
                                 const Selection& kept = *review.selection;
                                 return static_cast<double>(row == 0 ? kept.keptCount()
                                                                     : kept.keptByClass[row - 1]);
                             }}};
        return contents;
    }
    const auto share = [&](const char* heading, const QString& help, const auto& valueOf) {
        contents.columns.push_back({heading, help, 2, [=](std::size_t row) {
                                        return std::invoke(valueOf, qualityAt(review, row));
                                    }});
    };
    contents.columns =
        countColumns([review](std::size_t row) { return qualityAt(review, row).counts; });
    share("P", ReviewPanel::tr("Precision"),
          [](const Quality& own) { return own.counts.precision(); });
    share("R", ReviewPanel::tr("Recall"), [](const Quality& own) { return own.counts.recall(); });
    share("F1", {}, [](const Quality& own) { return own.counts.f1(); });
    share("AP", ReviewPanel::tr("Average precision, over IoU thresholds from 0.5 to 0.95"),
          &Quality::ap);
    share("AR", ReviewPanel::tr("Average recall, over IoU thresholds from 0.5 to 0.95"),
          &Quality::ar);
    return contents;
}

} // namespace

class ReviewPanel::Curve : public QWidget {
public:
    void display(const QString& title, const std::optional<Quality>& quality) {
        title_ = title;
        quality_ = quality;
        update();
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        if (!quality_ || std::isnan(quality_->ap)) {
            painter.setPen(palette().color(QPalette::PlaceholderText));
            painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, title_);
            return;
        }
        QPolygonF line;
        for (int point = 0; point < recallPoints; ++point) {
            line << PlotFrame::pointIn(*this, point / (recallPoints - 1.0), quality_->curve[point]);
        }
        QColor accent = palette().color(QPalette::Highlight);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(accent, 1.5));
        painter.drawPolyline(line);
        accent.setAlpha(50);
        painter.setPen(Qt::NoPen);
        painter.setBrush(accent);
        painter.drawPolygon(line << PlotFrame::pointIn(*this, 1, 0)
                                 << PlotFrame::pointIn(*this, 0, 0));
        painter.setRenderHint(QPainter::Antialiasing, false);
        const std::vector<PlotFrame::Tick> ticks{{0, "0"}, {0.5, formatNumber(0.5)}, {1, "1"}};
        PlotFrame{title_, ReviewPanel::tr("Recall"), ticks, ticks}.paint(painter, *this);
    }

private:
    QString title_;
    std::optional<Quality> quality_;
};

ReviewPanel::ReviewPanel(Session& session)
    : session_(session), classes_(new ScoreTable("review.classes")), curve_(new Curve) {
    curve_->setObjectName("review.curve");
    curve_->setAccessibleName(tr("Precision-recall curve"));
    classes_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    classes_->setMinimumHeight(170);
    curve_->setFixedHeight(150);
    QVBoxLayout* layout = stackIn(this, 6);
    layout->addWidget(classes_, 1);
    layout->addWidget(curve_);
    connect(&session, &Session::previewChanged, this, &ReviewPanel::takePreview);
    connect(classes_, &ScoreTable::picked, this, &ReviewPanel::showCurve);
}

void ReviewPanel::takePreview() {

    const DetectionSetPtr before = review_ ? review_->selection->set : nullptr;
    review_ = reviewShownIn(session_);
    if (!review_ || review_->selection->set != before) {
        classes_->select(std::nullopt);
    }
    classes_->display(review_ ? classesOf(*review_) : ScoreTable::Contents());
    showCurve();
}

void ReviewPanel::showCurve() {
    const std::size_t row = classes_->selected().value_or(0);
    if (!review_ || !review_->evaluation) {
        curve_->display(
            !review_ ? ""
            : review_->set().hasTruth
                ? tr("For precision and recall, add the step Compare with ground truth.")
                : tr("For precision and recall, add ground truth under File > Open detections."),
            {});
    } else if (const Quality& quality = qualityAt(*review_, row); std::isnan(quality.ap)) {
        curve_->display(tr("The ground truth has no object of this class."), {});
    } else {
        curve_->display(row == 0 ? tr("Precision, mean of classes")
                                 : tr("Precision, %1").arg(classNameAt(*review_, row)),
                        quality);
    }
}

} // namespace voxcaliper::ui
