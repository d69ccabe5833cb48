#include "engine/catalog.h"
#include "engine/graph/placing.h"
#include "engine/io/formats.h"
#include "engine/io/instruments/scenes.h"
#include "ui/panels/layers_panel.h"
#include "ui/panels/objects_panel.h"
#include "ui/session/session.h"
#include "ui/shell/opener.h"
#include "ui/shell/start_page.h"
#include "ui/shell/workbench.h"
#include "ui/tasks/labelling/annotation_card.h"
#include "ui/tasks/labelling/brush_options.h"
#include "ui/tasks/labelling/film_strip.h"
#include "ui/tasks/labelling/label_files.h"
#include "ui/tasks/labelling/label_menu.h"
#include "ui/tasks/labelling/label_panel.h"
#include "ui/tasks/labelling/label_state.h"
#include "ui/tasks/labelling/painter.h"
#include "ui/tasks/segmenting/segmenting.h"
#include "ui/tasks/tasks.h"
#include "ui/tools/tool_box.h"
#include <QAction>
#include <QBoxLayout>
#include <QFileInfo>

namespace voxcaliper::ui {

namespace {

/// One of the painter's modes. With no options it is the one that picks objects beside the pointer,
/// and paints for them all.
class PaintTool : public Tool {
public:
    struct Options {
        QWidget* brush = nullptr;
        QWidget* range = nullptr;
    };

    PaintTool(const ToolSite& site, Painter& painter, LabelState& state, const Options& options)
        : Tool(site), painter_(painter), state_(state), options_(options),
          picks_(options.brush == nullptr) {}

    bool take(const Pointer& pointer) override { return painter_.take(pointer); }
    bool takeKey(int key) override { return painter_.takeKey(key); }

    void paint(QPainter& painter, const Slice& slice) const override {
        if (picks_ && state_.isReady()) {
            paintLabelling(painter, state_.onGrid(slice), painter_.painting());
        }
    }

    bool removeOne() override {
        const bool hasObject = state_.object() != nullptr;
        state_.removeObject();
        return hasObject;
    }

protected:
    void activated() override {
        using enum Painter::Mode;
        static const std::map<std::string, Painter::Mode> modes{
            {"superpixels", Superpixels}, {"brush", Brush}, {"eraser", Eraser},
            {"outline", Polygon},         {"box", Box},     {"fill", Fill}};
        const Painter::Mode mode = !isActive() ? Off : picks_ ? Pick : modes.at(offer().spec->id);
        painter_.setMode(mode);
        if (!picks_) {
            options_.brush->setVisible(mode == Brush || mode == Eraser);
            options_.range->setVisible(isActive());
        }
        if (const Operation& maker = operationNamed("superpixels");
            mode == Superpixels && std::ranges::count(session_.document().pipeline.allSteps(),
                                                      &maker, &Step::operation) == 0) {
            session_.edit(tr("Add step"), [&](Document& document) {
                document.pipeline.put(
                    wiredAt(document.pipeline, newStep(document.pipeline, maker), 0), 0);
            });
        }
    }

private:
    Painter& painter_;
    LabelState& state_;
    Options options_;
    bool picks_;
};

/// In a task for painting, on an image with no objects yet.
void startOnQuickestTool(Workbench& bench, LabelState& state) {
    QObject::connect(
        bench.tools, &ToolBox::offersChanged, &state,
        [&bench, &state, last = std::string()]() mutable {
            const std::string task = state.isOffered() ? taskOf(bench.session->document()) : "";
            const Pipeline& pipeline = bench.session->document().pipeline;
            const bool suits =
                (task == labelTask && pipeline.has("superpixels")) || task == "segment";
            if (std::exchange(last, task) != task && suits && state.labelling().objects.empty()) {
                bench.tools
                    ->findChild<QAction*>(task == labelTask ? "action.superpixels" : "action.wand")
                    ->setChecked(true);
            }
        });
}

bool openForLabelling(Workbench& bench, const Opener::Request& request) {
    const QString& first = request.paths.front();
    if (io::hasEnding(first.toStdString(), ".json") && !io::isZarrMetadata(first.toStdString())) {
        openAnnotations(bench, request.paths, request.steps, request.mayAsk);
        return true;
    }
    if (taskOf(request.steps.value_or(bench.session->document())) == labelTask &&
        request.paths.size() == 1 && !request.series && QFileInfo(first).isDir()) {
        openPictures(bench, first, request.steps, request.openAsImages);
        return true;
    }
    return false;
}

} // namespace

void addLabelling(Workbench& bench) {
    auto* state = new LabelState(*bench.session, *bench.tools);
    auto* painter = new Painter(bench.tools->site(), *state);
    auto* lists = new LabelPanel(*bench.session, *state);
    const PaintTool::Options options{makeBrushOptions(*state), makeRangeOptions(*state)};
    lists->addOptions(options.brush);
    lists->addOptions(options.range);
    bench.tools->addGesture("paint", [=](const ToolSite& site) {
        return std::make_unique<PaintTool>(site, *painter, *state, options);
    });
    bench.tools->addBesidePointer(
        std::make_unique<PaintTool>(bench.tools->site(), *painter, *state, PaintTool::Options()));
    startOnQuickestTool(bench, *state);

    bench.results->addPart(lists, 9, [state] { return state->isOffered(); });
    bench.underViews->insertWidget(1, new FilmStrip(*bench.session, *state));
    bench.besideViews->insertWidget(bench.besideViews->indexOf(bench.layers),
                                    new AnnotationCard(*bench.session, *state, *bench.views));
    bench.opener->addRoute(std::bind_front(openForLabelling, std::ref(bench)));
    QObject::connect(bench.start, &StartPage::picturesWanted, state,
                     [&bench] { askForPictures(bench); });
    addLabelMenu(bench, *state);
    addSegmenting(bench, *state, *lists);
}

} // namespace voxcaliper::ui
