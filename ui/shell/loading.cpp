#include "ui/shell/loading.h"

#include "engine/graph/tools.h"
#include "engine/graph/typed_lengths.h"
#include "engine/io/replace_file.h"
#include "engine/sources/samples.h"
#include "engine/sources/source_files.h"
#include "engine/sources/sources.h"
#include "engine/study/inputs.h"
#include "kernels/runtime/error.h"
#include "ui/session/session.h"

#include <QRegularExpression>

namespace voxcaliper::ui {

namespace {

/// Adds `more` to `known` as they are read, and hands the result to `adopt`.
void load(Session& session, const Item& known, const std::vector<Source>& more,
          const std::function<void(const Item&, const SourceKinds&)>& adopt) {
    struct Loading {
        Item item;
        SourceKinds kinds;
        std::vector<ResultPtr> results;
    };
    const auto loading = std::make_shared<Loading>();
    const auto work = [known, more, loading](Evaluator& open, const Device& device) {
        open.acceptSketches();
        Item& item = loading->item = known;
        std::vector<std::filesystem::path> seriesFiles;
        for (const Source& source : more) {
            // People select all files of a series, and each would bring the others along.
            if (io::isAmong(source.path, seriesFiles)) {
                continue;
            }
            item.addSource(source);
            Evaluator evaluator = open.over(hashedWhileRead({.items = Items({item})}), 0, 1);
            identify(item.sources.back(), 0, evaluator, device);
            if (const auto files = evaluator.stored(item.sources.back().role, 0)->provenance.files;
                files.size() > 1) {
                std::ranges::copy(files, std::back_inserter(seriesFiles));
            }
            std::ranges::copy(evaluator.touched(), std::back_inserter(loading->results));
        }
        Evaluator evaluator = open.over({.items = Items({item})}, 0, 1);
        item.grid = std::get<Image>(evaluator.stored(Ref(mainRole), 0)->outputs.front()).geometry;
        loading->kinds = sourceKindsOf(evaluator);
    };
    const auto done = [&session, loading, adopt] {
        session.prepareOpening(std::move(loading->results));
        adopt(loading->item, loading->kinds);
    };
    const auto retry = [&session, known, more, adopt](const Answers& answers) {
        std::vector<Source> answered = more;
        answerFor(answered, answers);
        load(session, known, answered, adopt);
    };
    session.runOpening("Opening " + more.front().name(), work, done, retry);
}

/// The next image of a kind is measured like the last. A task that was only tried on a sample does
/// not carry over, nor does one for another kind of image, or for channels or times that it lacks.
bool keepsTask(const Session& session, const SourceKinds& next) {
    const Document& open = session.document();
    const SourceKinds last = session.sourceKinds();
    const Task& task = taskNamed(taskOf(open));
    const bool isOnlyTried =
        !open.item().sources.front().sample.empty() && open.pipeline == task.pipeline;
    const auto isAlike = [&](const SourceKind& a, const SourceKind& b) {
        return (a.content == b.content || (a.isMask() && b.isMask())) &&
               a.holdsLengths == b.holdsLengths && (task.hasEnoughIn(b) || !task.hasEnoughIn(a));
    };
    return !isOnlyTried && (last.empty() || isAlike(last.front(), next.front()));
}

/// They mean nothing in another kind of image.
void forgetTypedSizesAndLevels(Pipeline& pipeline) {
    for (const Step& step : std::vector(pipeline.allSteps())) {
        for (const Param& param : step.operation->params) {
            if (param.dimension != Dimension::None) {
                pipeline.set(step.id, param.key, std::nullopt);
            }
        }
    }
}

void joinProject(Session& session, const Item& item) {
    std::vector<Item> items;
    for (std::size_t i = 0; i < session.document().items.size(); ++i) {
        if (isSameImage(items.emplace_back(session.document().items[i]).sources.front(),
                        item.sources.front())) {
            session.showItem(i);
            return;
        }
    }
    items.push_back(item);
    session.edit(QObject::tr("Add image"), [&](Document& document) {
        if (session.showsCurrentItem()) {
            pinLengths(document.pipeline, gridsOf(session.preview()->sources));
        }
        document.currentItem = items.size() - 1;
        document.items = Items(std::move(items));
    });
}

/// By the alphabet, "post" and "after" come before "pre" and "before".
void putEarlierScansFirst(std::vector<Source>& sources) {
    const auto says = [](const Source& source, const QString& words) {
        return QString::fromStdString(source.name())
            .contains(QRegularExpression("(^|[^a-z])(" + words + ")([^a-z]|$)",
                                         QRegularExpression::CaseInsensitiveOption));
    };
    if (std::ranges::any_of(sources, [&](const Source& own) { return says(own, "pre|before"); })) {
        std::ranges::stable_partition(sources,
                                      [&](const Source& own) { return !says(own, "post|after"); });
    }
}

} // namespace

void openSources(Session& session, const std::vector<Source>& sources,
                 const std::optional<Document>& steps) {
    std::vector<Source> all = sources;
    putEarlierScansFirst(all);
    if (const std::string& id = sources.front().sample;
        !id.empty() && !sampleNamed(id).companion.empty()) {
        all.push_back(sampleSource(sampleNamed(id).companion));
    }
    load(session, {}, all, [&session, steps](const Item& item, const SourceKinds& kinds) {
        // The images that a step has learnt from must stay, for it to measure the next one.
        if (!steps && isTeaching(session.document()) && keepsTask(session, kinds)) {
            joinProject(session, item);
            emit session.informed(
                QObject::tr("The image has joined the project, so that your strokes apply "
                            "to it. To start afresh, use File > Close first."));
            return;
        }
        const Document& open = session.document();
        const bool leavesTask = !steps && !open.isEmpty() && !keepsTask(session, kinds);
        const bool leavesChanges = leavesTask && open.pipeline != taskNamed(taskOf(open)).pipeline;
        if (!session.mayReplace(!steps && !leavesChanges)) {
            return;
        }
        Document model = steps.value_or(session.document().isEmpty() ? documentFor(defaultTask)
                                                                     : session.document());
        if (!steps && session.showsCurrentItem()) {
            pinLengths(model.pipeline, gridsOf(session.preview()->sources));
        }
        Document fresh = documentOn(item, kinds, model);
        if (leavesTask) {
            forgetTypedSizesAndLevels(fresh.pipeline);
            switchTask(fresh, taskNamed(defaultTask), kinds);
            // Steps that the user put together without a task stay, but do not run unasked.
            for (const Step& step : std::vector(fresh.pipeline.allSteps())) {
                fresh.pipeline.switchStep(step.id, false);
            }
        }
        session.edit(Session::tr("Open"), [&](Document& changed) { changed = fresh; });
        emit session.opened(item.sources.front().path);
    });
}

void addItem(Session& session, const std::vector<Source>& sources) {
    load(session, {}, sources, [&session](const Item& item, const SourceKinds&) {
        if (!session.document().isEmpty()) {
            joinProject(session, item);
        }
    });
}

void addSources(Session& session, const std::vector<Source>& sources, const UseOfLayer& use) {
    const std::size_t known = session.document().item().sources.size();
    load(session, session.document().item(), sources,
         [&session, known, use, opening = session.document().itemOpening()](
             const Item& loaded, const SourceKinds& kinds) {
             session.edit(Session::tr("Add layer"), [&](Document& changed) {
                 if (changed.itemOpening() != opening) {
                     throw Error("The image was closed or left before its new layer had loaded. "
                                 "Add the layer again.");
                 }
                 changed.changeItem([&](Item& item) {
                     for (std::size_t i = known; i < loaded.sources.size(); ++i) {
                         item.addSource(loaded.sources[i]);
                     }
                 });
                 feedLaterMasks(changed.pipeline, taskNamed(taskOf(changed)),
                                {kinds.begin(), kinds.begin() + static_cast<std::ptrdiff_t>(known)},
                                kinds);
                 if (use) {
                     use(changed, changed.item().sources.back().role);
                 }
             });
         });
}

void reopen(Session& session, const Document& stored, const std::function<void(bool)>& done) {
    struct Reopening {
        Document document;
        std::vector<std::string> changes;
        std::vector<ResultPtr> results;
    };
    const auto made = std::make_shared<Reopening>(stored);
    const auto work = [made](Evaluator& open, const Device& device) {
        open.acceptSketches();
        Evaluator evaluator = open.over(hashedWhileRead(made->document), 0, 1);
        made->changes = identifySources(made->document, evaluator, device);
        made->results = evaluator.touched();
    };
    const auto retry = [&session, stored, done](const Answers& answers) {
        Document answered = stored;
        answered.changeItem([&](Item& item) { answerFor(item.sources, answers); });
        reopen(session, answered, [done](bool) { done(false); });
    };
    const auto adopt = [&session, made, done] {
        if (!session.mayReplace(false)) {
            return;
        }
        session.prepareOpening(std::move(made->results));
        session.edit(Session::tr("Open"), [&](Document& changed) { changed = made->document; });
        done(made->changes.empty());
        for (const std::string& change : made->changes) {
            emit session.warned(QString::fromStdString(change));
        }
    };
    session.runOpening("Opening " + stored.nameOf(Ref(mainRole)), work, adopt, retry);
}

} // namespace voxcaliper::ui
