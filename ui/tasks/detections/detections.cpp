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

class DetectionMenus : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build() {
        resumeBefore("addLayer");
        add({"openDetections", tr("Open &detections\u2026"), tr("Ctrl+D"), {}, false},
            [bench = bench_] { askForDetections(*bench); });
        resumeBefore("exportObjects.numbers");
        const auto reviews = [session = session_] {
            return !reviewIn(session->document().pipeline).empty();
        };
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
