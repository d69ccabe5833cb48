#include "ui/labelling/label_menu.h"

#include "ui/labelling/label_files.h"
#include "ui/labelling/label_state.h"
#include "ui/main_window.h"
#include "ui/menu_builder.h"
#include "ui/objects_panel.h"
#include "ui/session.h"

#include <QMenuBar>

namespace voxcaliper::ui {

namespace {

class LabelMenu : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build() {
        menu_ = window_->menuBar()->addMenu(tr("&Label"));
        add({"openPictures", tr("&Open a folder to label\u2026"), {}, {}, false},
            [window = window_] { askForPictures(*window); });
        add({"importLabels", tr("&Import annotations\u2026"), tr("Ctrl+I")},
            [window = window_] { askToImportAnnotations(*window); });
        addExports();
        menu_->addSeparator();
        addObjectCommands();
        menu_->addSeparator();
        addImageCommands();
    }

private:
    using Brush = LabelState::Brush;

    QAction* addWhen(const std::function<bool(const Session&)>& applies, Command command,
                     const std::function<void()>& run) {
        command.needsImage = false;
        QAction* action = add(command, run);
        action->setEnabled(false);
        for (const auto signal : {&Session::documentChanged, &Session::previewChanged}) {
            QObject::connect(session_, signal, action, [=, session = session_] {
                action->setEnabled(!session->document().isEmpty() && applies(*session));
            });
        }
        return action;
    }

    static bool labels(const Session& session) { return isLabelling(session.document().pipeline); }

    void addExports() {
        using enum LabelExport;
        QMenu* outer = std::exchange(menu_, menu_->addMenu(tr("&Export annotations")));
        QMenu& results = window_->objectsPanel().exports();
        QAction* firstOfResults = results.actions().front();
        for (const auto& [kind, name, text] :
             {std::tuple{Coco, "coco", tr("&COCO\u2026")},
              {YoloPolygons, "yoloPolygons", tr("YOLO &polygons\u2026")},
              {YoloBoxes, "yoloBoxes", tr("YOLO &boxes\u2026")},
              {ByObject, "byObject", tr("Label images, by &object\u2026")},
              {ByClass, "byClass", tr("Label images, by c&lass\u2026")},
              {Segmentations, "segmentations", tr("&Slicer segmentations\u2026")}}) {
            QAction* action =
                add({QString("exportLabels.") + name, text},
                    [window = window_, own = kind] { askToExportLabels(*window, own); });
            results.insertAction(firstOfResults, action);
            QObject::connect(session_, &Session::documentChanged, action, [=, session = session_] {
                action->setVisible(labels(*session) ||
                                   !session->document().classes.categories.empty());
            });
        }
        menu_ = outer;
    }

    void addObjectCommands() {
        LabelState* state = &window_->labelState();
        addWhen(labels, {"newObject", tr("&New object"), tr("N")}, [state] { state->select({}); });
        QAction* between = addWhen(
            [](const Session& session) {
                return labels(session) && session.preview() &&
                       session.preview()->storedGrid.isVolume();
            },
            {"between", tr("Fill &between slices"), tr("I")},
            [state] { state->fillBetweenSlices(); });
        showAsTool(between, "between",
                   tr("Fills the selected object between the slices that have it."));
        between->setIconText(tr("Between"));
        addWhen(labels, {"lock", tr("Loc&k or free other objects"), tr("K")}, [state] {
            state->changeBrush([](Brush& brush) { brush.locksOthers = !brush.locksOthers; });
        });
        addWhen(labels, {"largerBrush", tr("&Larger brush"), tr("]")}, [state] {
            state->changeBrush([](Brush& brush) { brush.radius += 1 + brush.radius / 5; });
        });
        addWhen(labels, {"smallerBrush", tr("&Smaller brush"), tr("[")}, [state] {
            state->changeBrush([](Brush& brush) { brush.radius -= 1 + brush.radius / 6; });
        });
    }

    void addImageCommands() {
        LabelState* state = &window_->labelState();
        const auto hasSeveral = [](const Session& session) {
            return session.document().items.size() > 1;
        };
        const auto stepping = [state, session = session_](Index step) {
            return [=] {
                state->goToItem(static_cast<Index>(session->document().currentItem) + step);
            };
        };
        addWhen(hasSeveral, {"nextImage", tr("Ne&xt image")}, stepping(1))
            ->setShortcuts({tr("PgDown"), tr(".")});
        addWhen(hasSeveral, {"previousImage", tr("&Previous image")}, stepping(-1))
            ->setShortcuts({tr("PgUp"), tr(",")});
        QAction* done =
            addWhen([=](const Session& session) { return labels(session) && hasSeveral(session); },
                    {"done", tr("&Done, or not done"), tr("D")}, [state] { state->toggleDone(); });
        showAsTool(done, "done",
                   tr("Ticks this image and goes to the next, or takes its tick off."));
        done->setIconText(tr("Done"));
    }
};

} // namespace

void addLabelMenu(MainWindow& window, QToolBar& toolBar) {
    LabelMenu(window, toolBar).build();
}

} // namespace voxcaliper::ui
