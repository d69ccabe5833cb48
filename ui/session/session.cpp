#include "ui/session/session.h"

#include "engine/data/tiles.h"
#include "engine/graph/typed_lengths.h"
#include "engine/project/project.h"
#include "kernels/runtime/error.h"

#include <QApplication>
#include <QTimer>
#include <QWidget>

namespace voxcaliper::ui {

namespace {

/// A dialog that has closed stays modal until its caller has the answer.
bool isAsking() {
    return std::ranges::any_of(QApplication::topLevelWidgets(), &QWidget::isModal);
}

/// Of those that steps follow.
bool haveWindowsChanged(const Document& before, const Document& now) {
    return std::ranges::any_of(now.pipeline.steps(), [&](const Step& step) {
        return now.windowFor(step) != before.windowFor(step);
    });
}

} // namespace

void answerFor(std::vector<Source>& sources, const Answers& answers) {
    for (Source& source : sources) {
        source.options.answers.insert(answers.begin(), answers.end());
    }
}

Session::Session(const Device& device, const DisplayTarget& target)
    : device_(device), target_(target), cache_(Cache::budgetFor(device)), scheduler_(device) {
    rest_.setSingleShot(true);
    rest_.setInterval(150);
    connect(&rest_, &QTimer::timeout, this, &Session::requestPreview);
    looking_.setInterval(250);
    connect(&looking_, &QTimer::timeout, this, [this] {
        if (const std::shared_ptr<Drafter> drafter = drafter_.lock(); !drafter) {
            looking_.stop();
        } else if (sights_ && showsCurrentItem()) {
            drafter->lookAt(sights_());
        }
    });
    scheduler_.onCardFailure([this](const std::string& cause) {
        cache_.dropCardOnly();
        QMetaObject::invokeMethod(this, &Session::leaveCard, Qt::QueuedConnection,
                                  QString::fromStdString(cause));
    });
}

void Session::leaveCard(const QString& cause) {
    if (std::exchange(device_, {}).isCuda()) {
        emit cardFailed();
        emit warned(tr("%1 Nothing is lost, and the work continues on the CPU. Restart Voxcaliper "
                       "to use the GPU again.")
                        .arg(cause));
    }
}

void Session::edit(const QString& label, const std::function<void(Document&)>& change) {
    const Document before = document();
    Document after = before;
    try {
        change(after);
        if (preview_ && !after.isEmpty() &&
            after.item().sources == preview_->document.item().sources) {
            pinLengths(after.pipeline, gridsOf(preview_->sources));
        }
        checkStorable(after);
    } catch (const Error& error) {
        emit failed(error.what());
        emit documentChanged(); // Puts the control back.
        return;
    }
    if (history_.record(std::move(after), label.toStdString())) {
        documentWasChanged(before);
    }
}

void Session::restyle(const Ref& ref, const std::function<void(LayerStyle&)>& change) {
    if (const Layer* layer = preview_ ? preview_->findLayer(ref) : nullptr) {
        LayerStyle style = layer->styleIn(document());
        change(style);
        edit(tr("Layer settings"), [&](Document& changed) {
            changed.styles[ref] = style;
            if (style == layer->defaultStyle) {
                changed.styles.erase(ref); // It follows the data again.
            }
        });
    }
}

void Session::showItem(std::size_t item) {
    const Document before = document();
    history_.showItem(item);
    documentWasChanged(before);
}

void Session::endGesture() {
    history_.endGesture();
    if (rest_.isActive()) {
        requestPreview();
    }
    emit documentChanged();
}

void Session::forgetHistory() {
    history_.forget();
    emit documentChanged();
}

void Session::undo() {
    const Document before = document();
    history_.undo();
    documentWasChanged(before);
}

void Session::redo() {
    const Document before = document();
    history_.redo();
    documentWasChanged(before);
}

void Session::documentWasChanged(const Document& before) {
    const Document& now = document();

    if (now.isEmpty()) {
        scheduler_.cancel(std::exchange(pendingPreview_, 0));
        rest_.stop();
        closedAt_ = shown_ = ++requested_;
        dropPreview();
    } else if (!preview_ || now.pipeline != before.pipeline || now.items != before.items ||
               now.currentItem != before.currentItem || now.attached != before.attached ||
               haveWindowsChanged(before, now) ||
               (!isPreviewDue() && preview_->lacksTexelsFor(now))) {
        if (!requestGlimpse()) {
            requestPreview();
        }
    }
    emit documentChanged();
}

void Session::dropPreview() {
    preview_.reset();

    preloaded_.reset();
    glimpse_.reset();
    emit previewChanged();
}

void Session::setDisplayTarget(const DisplayTarget& target) {
    target_ = target;
    if (!document().isEmpty()) {
        requestPreview();
    }
}

bool Session::requestGlimpse() {
    constexpr double quickMs = 30;
    if (!preview_ || preview_->isDraft || !sights_) {
        return false;
    }
    // Work in tiles is never quick, though a step may leave it to whoever reads its result.
    const bool isInTiles = std::ranges::any_of(preview_->layers, &Image::isChunked, &Layer::image);
    if (!isInTiles && (device_.isCuda() || !(history_.isInGesture() || isPreviewDue()))) {
        return false;
    }
    double wholeMs = 0;
    for (const std::string& id : stepsToGlimpse(*preview_, document())) {
        wholeMs += isInTiles ? quickMs : preview_->steps.at(id).computeMs;
    }
    const std::vector<Patch> sights = sights_();
    if (wholeMs < quickMs || sights.empty()) {
        return false;
    }
    ++requested_;
    scheduler_.cancel(std::exchange(pendingPreview_, 0));
    const auto made = std::make_shared<std::shared_ptr<const Glimpse>>();
    const auto work = [made, shown = preview_, sights](Evaluator& evaluator, const Device&) {
        try {
            *made = std::make_shared<const Glimpse>(makeGlimpse(*shown, evaluator, sights));
        } catch (const Error&) {
            *made = nullptr; // The whole preview reports it, if it holds for the whole image.
        }
    };
    submit({Priority::Preview, "Computing", evaluating(work)},
           [this, made, shown = std::weak_ptr(preview_)](const Outcome&) {
               if (*made && preview_ && shown.lock() == preview_) {
                   glimpse_ = std::move(*made);
                   emit glimpseChanged();
               }
           });
    rest_.start();
    return true;
}

bool Session::showsLargeImage() const {
    return preview_ && mayNeedTiles(preview_->sources.at(Ref(mainRole)));
}

Session::Prepared Session::prepared(Preview preview, const DisplayTarget& target) const {
    Prepared made{std::make_shared<const Preview>(std::move(preview))};
    if (preload_ && !target.readsFromCard) {
        made.textures = preload_(made.preview->layers);
    }
    return made;
}

void Session::show(Prepared made, Scheduler::Clock::time_point changedAt) {
    preview_ = std::move(made.preview);
    preloaded_ = std::move(made.textures);
    glimpse_ = std::move(made.glimpse);
    changedAt_ = changedAt;
    emit previewChanged();
}

std::shared_ptr<Drafter> Session::drafterFor(std::uint64_t request) {
    const bool isShown = showsCurrentItem();
    if (isShown && !showsLargeImage()) {
        return nullptr;
    }
    const bool isWhole = isShown && !preview_->isDraft;
    if (!isShown || !settled_) {
        settled_ = std::make_shared<Drafter::Settled>();
    }
    const Drafter::Job job{
        .document = document(),
        .target = target_,
        .settled = settled_,
        .sights = isShown && sights_ ? sights_() : std::vector<Patch>(),
        .patience = std::chrono::milliseconds(isWhole && !history_.isInGesture() ? 200 : 0),
        .isInSight = isWhole && glimpse_ && glimpse_->document.pipeline == document().pipeline};
    const auto post = [this, request, target = target_,
                       asked = std::optional(Scheduler::Clock::now())](
                          Preview draft, std::shared_ptr<const Glimpse> glimpse) mutable {
        const auto since = std::exchange(asked, std::nullopt).value_or(Scheduler::Clock::now());
        Prepared made = prepared(std::move(draft), target);
        made.glimpse = std::move(glimpse);
        const auto take = [this, request, since, made] {
            if (request > shown_) {
                show(made, since);
            }
        };
        QMetaObject::invokeMethod(this, take, Qt::QueuedConnection);
    };
    auto drafter = std::make_shared<Drafter>(job, cache_, post);
    drafter_ = drafter;
    looking_.start();
    return drafter;
}

void Session::requestPreview() {
    rest_.stop();
    const std::uint64_t request = ++requested_;
    const auto requestedAt = Scheduler::Clock::now();
    // The scheduler would let every other pass end, however long it takes.
    if (showsLargeImage()) {
        scheduler_.cancel(pendingPreview_);
    }
    const auto made = std::make_shared<Prepared>();
    const auto work = [this, made, snapshot = document(), target = target_,
                       drafter = drafterFor(request)](const Device& device) {
        *made = prepared(drafter ? drafter->makeWhole(device)
                                 : makePreview(snapshot, cache_, device, target),
                         target);
    };
    const auto finish = [this, made, request, requestedAt](const Outcome& outcome) {
        if (request == requested_) {
            pendingPreview_ = 0;
            loaded_.clear();
        }
        if (outcome.status == Outcome::Finished && request > closedAt_) {
            shown_ = request;
            show(std::move(*made), requestedAt);
            askOfSteps();
            if (isPreviewCurrent() && preview_->lacksTexelsFor(document())) {
                requestPreview();
            }
        } else if (request == requested_) {
            if (std::exchange(glimpse_, nullptr)) {
                emit glimpseChanged();
            }
            if (preview_ && preview_->document.item() != document().item()) {
                dropPreview(); // One scan must never stay on show under another's name.
            }
            if (outcome.status == Outcome::Cancelled) {
                emit cancelled();
            }
        }
    };
    pendingPreview_ = submit({Priority::Preview, "Computing", work}, finish, replyForItem());
}

void Session::askOfSteps() {
    for (const StepReport& report : preview_->steps | std::views::values) {
        if (report.question && report.error == preview_->error()) {
            emit asked(*report.question, replyForItem());
        }
    }
}

Reply Session::replyForItem() {
    return [this, opening = document().itemOpening()](const Answers& answers) {
        if (document().itemOpening() == opening) {
            edit(tr("Answer"), [&](Document& changed) {
                changed.changeItem([&](Item& item) { answerFor(item.sources, answers); });
            });
        }
    };
}

void Session::prepareOpening(std::vector<ResultPtr> read) {
    loaded_ = std::move(read);
    history_.endGesture();
}

std::function<void(const Device&)>
Session::evaluating(const std::function<void(Evaluator&, const Device&)>& work) {
    return [this, work, snapshot = document()](const Device& device) {
        Evaluator evaluator(snapshot, cache_, device);
        work(evaluator, device);
    };
}

std::uint64_t Session::runInBackground(Priority priority, const std::string& label,
                                       const std::function<void(Evaluator&, const Device&)>& work,
                                       const std::function<void(const Outcome&)>& done) {
    return submit({priority, label, evaluating(work)}, done);
}

void Session::run(const std::string& label,
                  const std::function<void(Evaluator&, const Device&)>& work,
                  const std::function<void()>& done, bool outlivesShutdown) {
    runFileJob({.priority = Priority::File,
                .label = label,
                .work = evaluating(work),
                .outlivesShutdown = outlivesShutdown},
               done, {});
}

void Session::runOpening(const std::string& label,
                         const std::function<void(Evaluator&, const Device&)>& work,
                         const std::function<void()>& done, const Reply& retry) {
    runFileJob(
        {showsLargeImage() ? Priority::Interruption : Priority::File, label, evaluating(work)},
        done, retry);
}

void Session::runFileJob(Job job, const std::function<void()>& done, const Reply& reply) {
    const bool waits = job.priority == Priority::File && hasLongWork();
    const QString label = QString::fromStdString(job.label);
    const QString waiting = tr("%1 will start when the running work has finished.").arg(label);
    if (waits) {
        emit warned(waiting);
    }
    ++fileJobs_;
    const auto finish = [this, done, waits, label, waiting](const Outcome& outcome) {
        if (waits) {
            emit warningLapsed(waiting);
        }
        if (waits && outcome.status == Outcome::Failed) {
            emit warned(tr("%1 failed. %2").arg(label, QString::fromStdString(outcome.error)));
        }
        unfinished_.push_back(outcome.status == Outcome::Finished ? done : std::function([] {}));
        finishFileJobs();
    };
    submit(std::move(job), finish, reply);
}

void Session::finishFileJobs() {
    while (!unfinished_.empty() && !isAsking()) {
        const std::function<void()> done = std::move(unfinished_.front());
        unfinished_.pop_front();
        done();
        --fileJobs_;
    }
    if (!unfinished_.empty()) {
        QTimer::singleShot(50, this, &Session::finishFileJobs);
    }
}

void Session::save(const std::filesystem::path& path,
                   const std::function<void(Evaluator&, const Device&)>& work) {
    const auto hasComputed = std::make_shared<bool>();
    const auto noting = [work, hasComputed](Evaluator& evaluator, const Device& device) {
        work(evaluator, device);
        *hasComputed = evaluator.computeMs() > 0;
    };
    const auto report = [this, path, hasComputed, waits = hasLongWork()] {
        // It has done the work of a preview that was stopped, and the window should match the file.
        if (*hasComputed && !isPreviewCurrent() && !isPreviewDue() && !document().isEmpty()) {
            requestPreview();
        }
        const QString message = tr("Saved \"%1\".").arg(QString::fromStdString(path.string()));
        if (waits) {
            emit warned(message);
        } else {
            emit informed(message);
        }
    };
    run("Saving " + path.filename().string(), noting, report, true);
}

std::uint64_t Session::submit(Job job, const std::function<void(const Outcome&)>& finish,
                              const Reply& reply) {
    const auto question = std::make_shared<std::optional<Question>>();
    job.work = [work = std::move(job.work), question](const Device& device) {
        try {
            work(device);
        } catch (const Question& thrown) {
            *question = thrown;
            throw;
        }
    };
    job.done = [this, finish, reply, question](const Outcome& outcome) {
        const auto deliver = [this, finish, reply, question, outcome] {
            finish(outcome);
            if (outcome.status == Outcome::Failed) {
                emit failed(QString::fromStdString(outcome.error));
            }
            if (reply && question->has_value()) {
                emit asked(**question, reply);
            }
        };
        QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
    };
    return scheduler_.submit(std::move(job));
}

std::optional<Progress> Session::progress() const {
    std::optional<Progress> progress = scheduler_.progress(std::chrono::milliseconds(500));
    if (const auto drafter = drafter_.lock();
        drafter && progress && progress->job == pendingPreview_) {
        progress->label = drafter->stageLabel();
    }
    return progress;
}

} // namespace voxcaliper::ui
