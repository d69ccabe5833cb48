#include "engine/io/formats.h"
#include "ui/panels/layers_panel.h"
#include "ui/panels/objects_panel.h"
#include "ui/session/session.h"
#include "ui/shell/opener.h"
#include "ui/shell/start_page.h"
#include "ui/shell/workbench.h"
#include "ui/tasks/labelling/annotation_card.h"
#include "ui/tasks/labelling/film_strip.h"
#include "ui/tasks/labelling/label_files.h"
#include "ui/tasks/labelling/label_menu.h"
#include "ui/tasks/labelling/label_panel.h"
#include "ui/tasks/labelling/label_state.h"
#include "ui/tasks/labelling/painter.h"
#include "ui/tasks/tasks.h"
#include "ui/tools/tool_box.h"
#include <QAction>
#include <QBoxLayout>
#include <QFileInfo>

namespace voxcaliper::ui {

namespace {

/// One of the painter's modes. With no offer it is the one that picks objects beside the pointer,
/// and paints for them all.
class PaintTool : public Tool {
public:
    PaintTool(const ToolSite& site, Painter& painter, LabelState& state, bool picks)
        : Tool(site), painter_(painter), state_(state), picks_(picks) {}

    bool take(const Pointer& pointer) override { return painter_.take(pointer); }
    bool takeKey(int key) override { return painter_.takeKey(key); }

    void paint(QPainter& painter, const Slice& slice) const override {
        if (picks_) {
            paintLabelling(painter, slice, painter_.painting());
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
        painter_.setMode(!isActive() ? Off : picks_ ? Pick : modes.at(offer().spec->id));
    }

private:
    Painter& painter_;
    LabelState& state_;
    bool picks_;
};

bool openForLabelling(Workbench& bench, const Opener::Request& request) {
    const QString& first = request.paths.front();
    if (io::hasEnding(first.toStdString(), ".json")) {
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
    bench.tools->addGesture("paint", [=](const ToolSite& site) {
        return std::make_unique<PaintTool>(site, *painter, *state, false);
    });
    bench.tools->addBesidePointer(
        std::make_unique<PaintTool>(bench.tools->site(), *painter, *state, true));
    // An image with no objects yet starts on the quickest tool.
    QObject::connect(bench.tools, &ToolBox::actionMade, state, [state](QAction* action) {
        if (action->objectName() == "action.superpixels") {
            QObject::connect(action, &QAction::enabledChanged, state, [=](bool on) {
                action->setChecked(action->isChecked() ||
                                   (on && state->labelling().objects.empty()));
            });
        }
    });

    auto* lists = new LabelPanel(*bench.session, *state);
    bench.results->addPart(lists, 9, [state] { return state->isOffered(); });
    bench.underViews->insertWidget(1, new FilmStrip(*bench.session, *state));
    bench.besideViews->insertWidget(bench.besideViews->indexOf(bench.layers),
                                    new AnnotationCard(*bench.session, *state, *bench.views));
    bench.opener->addRoute(std::bind_front(openForLabelling, std::ref(bench)));
    QObject::connect(bench.start, &StartPage::picturesWanted, state,
                     [&bench] { askForPictures(bench); });
    addLabelMenu(bench, *state);
}

} // namespace voxcaliper::ui
