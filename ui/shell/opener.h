#pragma once

#include "engine/project/project.h"
#include "ui/shell/loading.h"

#include <QObject>

namespace voxcaliper::ui {

struct Workbench;

/// Takes paths to an open document, with the questions on the way: whether to save first, which
/// series, and where a moved source is now. Unattended, it takes the first series and asks nothing.
class Opener : public QObject {
    Q_OBJECT

public:
    struct Request {
        QStringList paths;
        /// In place of the open ones.
        std::optional<Document> steps;
        std::optional<int> series;
        bool mayAsk = true;
        /// What would happen with no route.
        std::function<void()> openAsImages;
    };
    /// Returns whether it has taken the request.
    using Route = std::function<bool(const Request&)>;

    Opener(Workbench& bench, bool isAttended);

    /// For a task's own kinds of file. Routes are tried in their order, before projects and images.
    void addRoute(Route route) { routes_.push_back(std::move(route)); }

    /// A project; what a route takes; or an image and then its layers,
    /// under `steps` or else the open ones.
    void open(const QStringList& paths, const std::optional<Document>& steps = {},
              std::optional<int> series = {});
    /// As one more image of the project.
    void addImage(const QString& path);
    void addLayers(const QStringList& paths, const UseOfLayer& use = {});
    /// `isSaved` says whether the file at `path` holds exactly this.
    void openProject(Project project, const std::filesystem::path& path, bool isSaved,
                     const std::function<void()>& done = {});
    /// Offers the work of each window that ended without saving. Returns whether one was taken.
    /// `hasOtherPlans` says that this would keep the caller from opening something else.
    bool offerRecovery(bool hasOtherPlans = false);

    void askForFiles();
    void askForFolder();
    void askForLayers();
    void askForFolderAsLayer();
    /// Adds a file as a layer, and has this input of a step read it.
    void askForInput(const std::string& step, const std::string& port);

private:
    using Sources = std::vector<Source>;

    void chooseSeries(const QStringList& paths, std::optional<int> first,
                      const std::function<void(const Sources&)>& done);
    /// Returns false where the user gives up.
    bool locateSources(Document& document) const;

    Workbench& bench_;
    bool isAttended_;
    std::vector<Route> routes_;
};

} // namespace voxcaliper::ui
