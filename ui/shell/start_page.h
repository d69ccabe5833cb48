#pragma once

#include <QFrame>

class QVBoxLayout;

namespace voxcaliper::ui {

/// What the window shows with nothing open: a drop zone, the samples and recent files.
class StartPage : public QFrame {
    Q_OBJECT

public:
    StartPage();

    /// Puts a path at the head of the recent files, which are kept between runs.
    void remember(const QString& path);

signals:
    void fileWanted();
    void folderWanted();
    void picturesWanted();
    void detectionsWanted();
    void pathChosen(const QString& path);
    void sampleChosen(const std::string& task, const std::string& sample);

private:
    QWidget* makeDropZone() const;
    QLayout* makeSamples();
    void listRecent();

    QVBoxLayout* recent_;
};

} // namespace voxcaliper::ui
