#pragma once

#include "engine/display/drafter.h"
#include "engine/display/glimpse.h"
#include "engine/display/preview.h"
#include "engine/graph/evaluator.h"
#include "engine/graph/history.h"
#include "engine/graph/scheduler.h"
#include "engine/tasks/switching.h"

#include <QObject>
#include <QTimer>

#include <deque>

namespace voxcaliper::ui {

/// It has no steps, so a file shows as itself.
constexpr std::string_view defaultTask = "view";
/// Takes the answer to a Question.
using Reply = std::function<void(const Answers&)>;

/// Gives the answers to each of the sources.
void answerFor(std::vector<Source>& sources, const Answers& answers);

/// The open document and its latest preview. Widgets change the one and show the other; all
/// loading and computing happens on the engine's threads.
class Session : public QObject {
    Q_OBJECT

public:
    Session(const Device& device, const DisplayTarget& target);

    const Device& device() const { return device_; }
    const History& history() const { return history_; }
    const Document& document() const { return history_.current(); }
    /// Null while nothing is open. It lags the document until the engine catches up, and may be a
    /// draft until then.
    const std::shared_ptr<const Preview>& preview() const { return preview_; }
    /// Newer than the preview, for the slice views alone; otherwise null.
    const std::shared_ptr<const Glimpse>& glimpse() const { return glimpse_; }
    /// `sights` gives the voxels that each slice view shows.
    void glimpseWithin(std::function<std::vector<Patch>()> sights) { sights_ = std::move(sights); }
    bool isPreviewCurrent() const { return shown_ == requested_; }
    /// Whether the views show the image that edits would go to.
    bool showsCurrentItem() const {
        return preview_ && preview_->document.itemOpening() == document().itemOpening();
    }
    bool isIdle() const { return !isPreviewDue() && fileJobs_ == 0; }
    /// Of the sources on show.
    SourceKinds sourceKinds() const { return preview_ ? preview_->sourceKinds : SourceKinds(); }
    /// When the change behind the preview was made.
    Scheduler::Clock::time_point changedAt() const { return changedAt_; }

    /// One undo step, or part of a gesture's. An Error from `change` is reported and changes
    /// nothing.
    void edit(const QString& label, const std::function<void(Document&)>& change);
    void restyle(const Ref& ref, const std::function<void(LayerStyle&)>& change);
    /// For when a step's code has changed, and the document has not.
    void recompute() { requestPreview(); }
    /// No undo step; undo returns to the item that it changes.
    void showItem(std::size_t item);
    void beginGesture() { history_.beginGesture(); }
    void endGesture();
    void undo();
    void redo();

    /// Asked just before an opening replaces the document, and told whether the steps stay.
    void guardOpeningsWith(std::function<bool(bool)> mayReplace) {
        mayReplace_ = std::move(mayReplace);
    }
    bool mayReplace(bool keepsSteps) const { return mayReplace_(keepsSteps); }
    /// Ends any gesture, and keeps what was `read` cached until a preview does.
    void prepareOpening(std::vector<ResultPtr> read);
    /// Leaves nothing to undo.
    void forgetHistory();

    /// Runs `work` on the engine thread, over the document as it is now, and then `done` on this
    /// thread unless it failed. What waits for a disk belongs in `runOffThread`. While a dialog is
    /// open `done` waits, so that the document never changes under one.
    void run(const std::string& label, const std::function<void(Evaluator&, const Device&)>& work,
             const std::function<void()>& done, bool outlivesShutdown = false);
    /// Likewise for work that opens files, which does not wait for the pass over a large image.
    /// Where it throws a Question, `retry` gets the answer.
    void runOpening(const std::string& label,
                    const std::function<void(Evaluator&, const Device&)>& work,
                    const std::function<void()>& done, const Reply& retry = {});
    /// Likewise at a priority below files, so that it delays none. It leaves the session idle, and
    /// `done` comes whatever the outcome. Returns what `cancel` takes.
    std::uint64_t runInBackground(Priority priority, const std::string& label,
                                  const std::function<void(Evaluator&, const Device&)>& work,
                                  const std::function<void(const Outcome&)>& done);
    /// As `run`, and reports that `path` was saved.
    void save(const std::filesystem::path& path,
              const std::function<void(Evaluator&, const Device&)>& work);

    const DisplayTarget& displayTarget() const { return target_; }
    void setDisplayTarget(const DisplayTarget& target);
    /// Where textures are filled from the host, `preload` gets each preview's layers on the engine
    /// thread. Call this before any opening.
    void preloadWith(std::function<std::shared_ptr<void>(const std::vector<Layer>&)> preload) {
        preload_ = std::move(preload);
    }
    /// What that gave for the preview.
    const std::shared_ptr<void>& preloaded() const { return preloaded_; }
    /// Of work that has taken long enough to be worth showing.
    std::optional<Progress> progress() const;
    void cancel(std::uint64_t job) { scheduler_.cancel(job); }

signals:
    void documentChanged();
    void previewChanged();
    void glimpseChanged();
    /// The path is empty for a sample.
    void opened(const std::filesystem::path& path);
    void failed(const QString& message);
    /// Follows the failure that it explains.
    void asked(const Question& question, const Reply& reply);
    void informed(const QString& message);
    /// Stays on show until it is dismissed or another image is opened.
    void warned(const QString& message);
    /// What that said no longer holds.
    void warningLapsed(const QString& message);
    /// The user has stopped the preview, which `recompute` starts again.
    void cancelled();
    /// From now on `device` is the CPU.
    void cardFailed();
    /// The user wants to open a file for this input of a step.
    void fileWanted(const std::string& step, const std::string& port);

private:
    struct Prepared {
        std::shared_ptr<const Preview> preview;
        std::shared_ptr<void> textures;
        std::shared_ptr<const Glimpse> glimpse;
    };

    void documentWasChanged(const Document& before);
    /// Over the document as it is now.
    std::function<void(const Device&)>
    evaluating(const std::function<void(Evaluator&, const Device&)>& work);
    bool isPreviewDue() const { return pendingPreview_ != 0 || rest_.isActive(); }
    void requestPreview();
    /// Returns false where the whole preview is quick enough, or nothing less will do.
    bool requestGlimpse();
    /// Whether the image on show may take passes over tiles.
    bool showsLargeImage() const;
    /// Whether a file job may have to wait for minutes. The user has then gone on to other things,
    /// so its outcome stays on show.
    bool hasLongWork() const { return showsLargeImage() && (isPreviewDue() || fileJobs_ > 0); }
    /// Null where the preview needs none.
    std::shared_ptr<Drafter> drafterFor(std::uint64_t request);
    /// On the engine thread.
    Prepared prepared(Preview preview, const DisplayTarget& target) const;
    void show(Prepared made, Scheduler::Clock::time_point changedAt);
    void dropPreview();
    void finishFileJobs();
    void leaveCard(const QString& cause);
    /// `finish` runs on the GUI thread.
    std::uint64_t submit(Job job, const std::function<void(const Outcome&)>& finish,
                         const Reply& reply = {});
    void runFileJob(Job job, const std::function<void()>& done, const Reply& reply);
    /// Where the preview's first error is a question.
    void askOfSteps();
    /// For the sources of the item on show.
    Reply replyForItem();

    Device device_;
    DisplayTarget target_;
    History history_;
    std::shared_ptr<const Preview> preview_;
    std::shared_ptr<void> preloaded_;
    std::shared_ptr<const Glimpse> glimpse_;
    /// For the drafts of the item on show.
    std::shared_ptr<Drafter::Settled> settled_;
    /// Of the preview that is due.
    std::weak_ptr<Drafter> drafter_;
    /// Tells that where the user looks.
    QTimer looking_;
    std::function<std::vector<Patch>()> sights_;
    /// Asks for the whole preview once the hand rests.
    QTimer rest_;
    std::vector<ResultPtr> loaded_;
    std::uint64_t requested_ = 0;
    std::uint64_t shown_ = 0;
    std::uint64_t closedAt_ = 0;
    std::uint64_t pendingPreview_ = 0;
    int fileJobs_ = 0;
    std::deque<std::function<void()>> unfinished_;
    std::function<bool(bool)> mayReplace_ = [](bool) { return true; };
    std::function<std::shared_ptr<void>(const std::vector<Layer>&)> preload_;
    Scheduler::Clock::time_point changedAt_;
    Cache cache_;
    /// Last, so that its jobs end before what they use.
    Scheduler scheduler_;
};

} // namespace voxcaliper::ui
