#pragma once

#include "engine/history.h"
#include "engine/preview.h"
#include "engine/scheduler.h"

#include <QObject>

namespace voxcaliper::ui {

/// The open document and its latest preview. Widgets change the one and show the other; all
/// loading and computing happens on the engine's threads.
class Session : public QObject {
    Q_OBJECT

public:
    Session(const Device& device, const DisplayTarget& target, QObject* parent = nullptr);

    const Device& device() const { return device_; }
    const History& history() const { return history_; }
    const Document& document() const { return history_.current(); }
    /// Null while nothing is open. It lags the document until the engine catches up.
    const std::shared_ptr<const Preview>& preview() const { return preview_; }
    bool isPreviewCurrent() const { return shown_ == requested_; }
    bool isIdle() const { return pendingPreview_ == 0 && fileJobs_ == 0; }
    /// When the change behind the preview was made.
    Scheduler::Clock::time_point changedAt() const { return changedAt_; }

    /// One undo step, or part of a gesture's. An Error from `change` is reported and changes
    /// nothing.
    void edit(const QString& label, const std::function<void(Document&)>& change);
    void restyle(const Ref& ref, const std::function<void(LayerStyle&)>& change);
    void beginGesture() { history_.beginGesture(); }
    void endGesture();
    void undo();
    void redo();

    /// Reads the sources and, only if all of them open, makes `base` with them the document.
    void open(Document base, const std::vector<Source>& sources);
    /// Likewise, adding them to the current item.
    void addSources(const std::vector<Source>& sources);
    /// Writes a layer as the document now defines it, whether or not the preview has caught up.
    void exportLayer(const Ref& ref, const std::filesystem::path& path);
    /// Runs `work` on another thread, and reports that `path` was saved and what it returns.
    void save(const std::filesystem::path& path,
              const std::function<std::vector<std::string>(const Device&)>& work);

    void setDisplayTarget(const DisplayTarget& target);
    /// Of work that has taken long enough to be worth showing.
    std::optional<Progress> progress() const;
    void cancel(std::uint64_t job) { scheduler_.cancel(job); }

signals:
    void documentChanged();
    void previewChanged();
    void opened(const voxcaliper::Source& source);
    void failed(const QString& message);
    void informed(const QString& message);
    void becameIdle();

private:
    void documentWasChanged(const Document& before);
    void requestPreview();
    void load(const std::vector<Source>& sources, const std::function<void()>& adopt);
    void write(const std::filesystem::path& path,
               const std::function<std::vector<std::string>(const Device&)>& work);
    /// `finish` runs on the GUI thread.
    std::uint64_t submit(Job job, const std::function<void(const Outcome&)>& finish);

    Device device_;
    DisplayTarget target_;
    History history_;
    std::shared_ptr<const Preview> preview_;
    /// Keeps freshly read files cached until a preview does.
    std::vector<ResultPtr> loaded_;
    std::uint64_t requested_ = 0;
    std::uint64_t shown_ = 0;
    std::uint64_t closedAt_ = 0;
    std::uint64_t pendingPreview_ = 0;
    int fileJobs_ = 0;
    Scheduler::Clock::time_point changedAt_;
    Cache cache_;
    /// Last, so that its jobs end before what they use.
    Scheduler scheduler_;
};

} // namespace voxcaliper::ui
