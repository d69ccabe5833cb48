#include "ui/session.h"

#include "engine/evaluator.h"
#include "engine/off_thread.h"
#include "kernels/runtime/error.h"

namespace voxcaliper::ui {

namespace {

/// Whether a layer has been switched on since the preview was asked for.
bool lacksTexels(const Preview& preview, const Document& document) {
    return std::ranges::any_of(preview.layers, [&](const Layer& layer) {
        return layer.styleIn(document).isVisible && layer.texels.empty();
    });
}

} // namespace

Session::Session(const Device& device, const DisplayTarget& target, QObject* parent)
    : QObject(parent), device_(device), target_(target), cache_(Cache::budgetFor(device)),
      scheduler_(device) {}

void Session::edit(const QString& label, const std::function<void(Document&)>& change) {
    const Document before = document();
    Document after = before;
    try {
        change(after);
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

void Session::endGesture() {
    history_.endGesture();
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
        closedAt_ = shown_ = ++requested_;
        preview_.reset();
        emit previewChanged();
    } else if (!preview_ || now.pipeline != before.pipeline || now.items != before.items ||
               now.currentItem != before.currentItem ||
               (pendingPreview_ == 0 && lacksTexels(*preview_, now))) {
        requestPreview();
    }
    emit documentChanged();
}

void Session::setDisplayTarget(const DisplayTarget& target) {
    target_ = target;
    if (!document().isEmpty()) {
        requestPreview();
    }
}

void Session::requestPreview() {
    const std::uint64_t request = ++requested_;
    const auto requestedAt = Scheduler::Clock::now();
    const auto made = std::make_shared<std::shared_ptr<const Preview>>();
    const auto work = [this, made, snapshot = document(), target = target_](const Device& device) {
        *made = std::make_shared<const Preview>(makePreview(snapshot, cache_, device, target));
    };
    const auto finish = [this, made, request, requestedAt](const Outcome& outcome) {
        if (request == requested_) {
            pendingPreview_ = 0;
            loaded_.clear();
        }
        if (outcome.status == Outcome::Finished && request > closedAt_) {
            preview_ = std::move(*made);
            shown_ = request;
            changedAt_ = requestedAt;
            emit previewChanged();
            if (isPreviewCurrent() && lacksTexels(*preview_, document())) {
                requestPreview();
            }
        } else if (request == requested_) {
            if (preview_ && preview_->document.items != document().items) {
                preview_.reset(); // One scan must never stay on show under another's name.
                emit previewChanged();
            }
            if (outcome.status == Outcome::Cancelled) {
                emit informed(
                    tr("Cancelled. Change a setting or undo to bring the views up to date."));
            }
        }
    };
    pendingPreview_ = submit({Priority::Preview, "Computing", work}, finish);
}

void Session::load(const std::vector<Source>& sources, const std::function<void()>& adopt) {
    Item item;
    for (const Source& source : sources) {
        item.addSource(source);
    }
    const auto results = std::make_shared<std::vector<ResultPtr>>();
    const auto work = [this, item, results](const Device& device) {
        Evaluator evaluator({.items = Items({item})}, cache_, device);
        for (const Source& source : item.sources) {
            evaluator.value(source.role, 0);
        }
        *results = evaluator.touched();
    };
    ++fileJobs_;
    submit({Priority::File, "Opening " + sources.front().name(), work},
           [this, sources, results, adopt](const Outcome& outcome) {
               --fileJobs_;
               if (outcome.status == Outcome::Finished) {
                   loaded_ = std::move(*results);
                   adopt();
                   emit opened(sources.front());
               }
           });
}

void Session::open(Document base, const std::vector<Source>& sources) {
    Item item;
    for (const Source& source : sources) {
        item.addSource(source);
    }
    load(sources, [this, base = std::move(base), item] {
        // The open document's steps may have changed while the files loaded.
        const Document& steps = base.isEmpty() || document().isEmpty() ? base : document();
        Document fresh{.task = steps.task, .pipeline = steps.pipeline, .items = Items({item})};
        for (const Source& source : steps.isEmpty() ? item.sources : steps.item().sources) {
            fresh.pipeline.forgetSource(source.role);
        }
        history_.endGesture();
        edit(tr("Open"), [&](Document& changed) { changed = fresh; });
    });
}

void Session::addSources(const std::vector<Source>& sources) {
    load(sources, [this, sources] {
        history_.endGesture();
        edit(tr("Add layer"), [&](Document& changed) {
            if (changed.isEmpty()) {
                throw Error("The image was closed before its new layer had loaded.");
            }
            Item item = changed.item();
            for (const Source& source : sources) {
                item.addSource(source);
            }
            changed.items.replace(changed.currentItem, item);
        });
    });
}

void Session::exportLayer(const Ref& ref, const std::filesystem::path& path) {
    write(path, [this, ref, path, snapshot = document()](const Device& device) {
        io::checkWritable(path);
        const Image image = Evaluator(snapshot, cache_, device).image(ref, snapshot.currentItem);
        std::vector<std::string> notices;
        runOffThread(device,
                     [&](const Device& cpu) { notices = io::writeImage(path, image, cpu); });
        return notices;
    });
}

void Session::save(const std::filesystem::path& path,
                   const std::function<std::vector<std::string>(const Device&)>& work) {
    write(path, [work](const Device& device) {
        std::vector<std::string> notices;
        runOffThread(device, [&](const Device& cpu) { notices = work(cpu); });
        return notices;
    });
}

void Session::write(const std::filesystem::path& path,
                    const std::function<std::vector<std::string>(const Device&)>& work) {
    const auto notices = std::make_shared<std::vector<std::string>>();
    ++fileJobs_;
    submit({.priority = Priority::File,
            .label = "Saving " + path.filename().string(),
            .work = [work, notices](const Device& device) { *notices = work(device); },
            .outlivesShutdown = true},
           [this, path, notices](const Outcome& outcome) {
               --fileJobs_;
               if (outcome.status == Outcome::Finished) {
                   QString message = tr("Saved \"%1\".").arg(QString::fromStdString(path.string()));
                   for (const std::string& notice : *notices) {
                       message += ' ' + QString::fromStdString(notice);
                   }
                   emit informed(message);
               }
           });
}

std::uint64_t Session::submit(Job job, const std::function<void(const Outcome&)>& finish) {
    job.done = [this, finish](const Outcome& outcome) {
        const auto deliver = [this, finish, outcome] {
            finish(outcome);
            if (outcome.status == Outcome::Failed) {
                emit failed(QString::fromStdString(outcome.error));
            }
            if (isIdle()) {
                emit becameIdle();
            }
        };
        QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
    };
    return scheduler_.submit(std::move(job));
}

std::optional<Progress> Session::progress() const {
    return scheduler_.progress(std::chrono::milliseconds(500));
}

} // namespace voxcaliper::ui
