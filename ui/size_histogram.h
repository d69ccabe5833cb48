#pragma once

#include <QWidget>

namespace voxcaliper::ui {

class ObjectSelection;

/// The objects' diameters, with the selected one's bar marked. A click on a bar selects each of its
/// objects in turn.
class SizeHistogram : public QWidget {
    Q_OBJECT

public:
    explicit SizeHistogram(ObjectSelection& selection);

signals:
    void picked();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    void countObjects();
    int binOf(double radius) const;
    QRectF plotArea() const;

    ObjectSelection& selection_;
    /// Bins are round multiples of their width.
    double binWidth_ = 1;
    double firstBin_ = 0;
    std::vector<int> counts_;
};

} // namespace voxcaliper::ui
