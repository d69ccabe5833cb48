#pragma once

#include "engine/project.h"

#include <QObject>

namespace voxcaliper::ui {

class MainWindow;

/// Takes paths to an open document, with the questions on the way: whether to save first, which
/// series, and where a moved source is now. Unattended, it takes the first series and asks nothing.
class Opener : public QObject {
    Q_OBJECT

public:
    Opener(MainWindow& window, bool isAttended);

    /// A project; detections or annotations with their images; or an image and then its layers,
    /// under `steps` or else the open ones.
    void open(const QStringList& paths, const std::optional<Document>& steps = {},
              std::optional<int> series = {});
    void addLayers(const QStringList& paths);
    /// `isSaved` says whether the file at `path` holds exactly this.
    void openProject(Project project, const std::filesystem::path& path, bool isSaved,
                     const std::function<void()>& done = {});
    /// Offers the work of each window that ended without saving. Returns whether one was taken.
    /// `hasOtherPlans` says that this would keep the caller from opening something else.
    bool offerRecovery(bool hasOtherPlans = false);

    void askForFiles();
    void askForFolder();
    void askForLayers();

private:
    using Sources = std::vector<Source>;

    void chooseSeries(const QStringList& paths, std::optional<int> first,
                      const std::function<void(const Sources&)>& done);
    /// Returns false where the user gives up.
    bool locateSources(Document& document);

    MainWindow& window_;
    bool isAttended_;
};

} // namespace voxcaliper::ui
