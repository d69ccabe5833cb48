#include "engine/detections/accept.h"
#include "engine/detections/exports.h"
#include "ui/panels/layers_panel.h"
#include "ui/panels/objects_panel.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/shell/exports.h"
#include "ui/shell/menu_builder.h"
#include "ui/shell/opener.h"
#include "ui/shell/start_page.h"
#include "ui/shell/workbench.h"
#include "ui/tasks/detections/detection_files.h"
#include "ui/tasks/detections/image_card.h"
#include "ui/tasks/detections/review_panel.h"
#include "ui/tasks/tasks.h"
#include "ui/tools/tool_box.h"
#include <QBoxLayout>
#include <QMenu>

namespace voxcaliper::ui {

namespace {

bool openForReview(Workbench& bench, const Opener::Request& request) {
    const std::optional<DetectionFiles> files = detectionFilesAmong(request.paths);
    if (files && request.paths.size() >
                     1 + (files->truth.empty() ? 0 : 1) + (files->images.empty() ? 0 : 1)) {
        emit bench.session->failed(QObject::tr(
            "Open one detector's results, with at most one truth and one image or folder."));
    } else if (files) {
        openDetections(bench, *files, request.steps, request.mayAsk);
    }
    return files.has_value();
}

void acceptAsTruth(Session& session) {
    const auto made = std::make_shared<Accepted>();
    const auto work = [made](Evaluator& evaluator, const Device&) {
        *made = acceptDetections(evaluator);
    };
    session.run("Accepting boxes", work, [made, &session, before = session.document()] {
        if (session.document().items != before.items ||
            session.document().attached != before.attached) {
            emit session.informed(QObject::tr(
                "The project changed in the meantime, so nothing was accepted. Try again."));
            return;
        }
        session.edit(QObject::tr("Accept boxes"), [&](Document& document) {
            document.items = made->items;
            document.attached.change<Classes>() = made->classes;
            switchTask(document, taskNamed("label"), session.sourceKinds());
            document.styles["painted.labels"] = {.opacity = 0.2, .isLabels = true};
            if (document.pipeline.has("superpixels")) {
                document.removeStep("superpixels");
            }
        });
        emit session.warned(QObject::tr("Accepted objects, in the images that are there: %1. Click "
                                        "one to select it; then drag it or a corner, or press "
                                        "Delete. Box adds one, and Export saves them all as truth.")
                                .arg(made->added));
    });
}

class DetectionMenus : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build() {
        resumeBefore("addLayer");
        add({"openDetections", tr("Open &detections\u2026"), tr("Ctrl+D"), {}, false},
            [bench = bench_] { askForDetections(*bench); });
        const auto reviews = [session = session_] {
            return !reviewIn(session->document().pipeline).empty();
        };
        QAction* accept = add({"accept", tr("Accept detections as &truth"), {}, {}, false},
                              [session = session_] { acceptAsTruth(*session); });
        showAsTool(accept, "done",
                   tr("Turns the kept detections of all images into objects that you can move, "
                      "delete and export as new truth."));
        accept->setIconText(tr("Accept and correct"));
        accept->setEnabled(false);
        QObject::connect(bench_->tools, &ToolBox::offersChanged, accept,
                         [=] { accept->setEnabled(reviews()); });
        resumeBefore("exportObjects.numbers");
        addExport("kept", tr("&Kept detections\u2026"), reviews, askToExportKept);
        for (const auto& [name, text, make] :
             {std::tuple{"classes", tr("T&hresholds and metrics\u2026"), &classTable},
              {"images", tr("&Errors by image\u2026"), &imageTable},
              {"curve", tr("&Precision-recall curves\u2026"), &curveTable}}) {
            addExport(name, text, reviews, [tableOf = make](Workbench& bench) {
                askToExportTable(bench, [=](Evaluator& evaluator, const Device&) {
                    return tableOf(reviewOf(evaluator));
                });
            });
        }
    }
};

} // namespace

void addDetections(Workbench& bench) {
    bench.results->addPart(new ReviewPanel(*bench.session), 20, [&bench] {
        const Ref review = reviewIn(bench.session->document().pipeline);
        return !review.empty() && stepIdOf(review) == bench.selection->step();
    });
    bench.besideViews->insertWidget(bench.besideViews->indexOf(bench.layers),
                                    new ImageCard(*bench.session));
    bench.opener->addRoute(std::bind_front(openForReview, std::ref(bench)));
    QObject::connect(bench.start, &StartPage::detectionsWanted, bench.session,
                     [&bench] { askForDetections(bench); });
    DetectionMenus(bench).build();
}

} // namespace voxcaliper::ui
