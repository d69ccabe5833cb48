#include "ui/measure_menu.h"

#include "ui/calibration_dialog.h"
#include "ui/labelling/label_state.h"
#include "ui/main_window.h"
#include "ui/menu_builder.h"
#include "ui/session.h"
#include "ui/tuning/tune_panel.h"
#include "ui/views/example_tool.h"
#include "ui/views/object_tool.h"
#include "ui/views/paint_tool.h"
#include "ui/views/place_tool.h"
#include "ui/views/ruler_tool.h"
#include "ui/views/view_grid.h"

#include <QActionGroup>
#include <QMenu>

namespace voxcaliper::ui {

namespace {

class MeasureMenu : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build() {
        begin(tr("&Measure"));
        RulerTool* ruler = &window_->views().rulerTool();
        auto* tools = new QActionGroup(window_);
        ObjectTool* tool = &window_->views().objectTool();
        QAction* pointer =
            addSwitch({"pointer", tr("&Pointer"), tr("1"), "pointer"}, true, [](bool) {});
        QAction* line = addSwitch({"ruler", tr("&Ruler"), tr("2"), "ruler"}, false,
                                  [ruler](bool on) { ruler->setActive(on); });
        addMode(*tools, pointer, ObjectTool::Mode::Select, PlaceTool::Mode::Off,
                PaintTool::Mode::Pick);
        addMode(*tools, line, ObjectTool::Mode::Off);
        QObject::connect(ruler, &RulerTool::activeChanged, tools, [=](bool on) {
            if (on != line->isChecked()) {
                (on ? line : pointer)->setChecked(true);
            }
        });
        QObject::connect(tool, &ObjectTool::finished, tools, [=] { pointer->setChecked(true); });
        PlaceTool* places = &window_->views().placeTool();
        QObject::connect(places, &PlaceTool::finished, tools, [=] { pointer->setChecked(true); });
        addObjectTools(*tools);
        addPlaceTools(*tools);
        QObject::connect(&window_->views().paintTool(), &PaintTool::finished, tools,
                         [=] { pointer->setChecked(true); });
        menu_->addSeparator();
        addPaintTools(*tools);
        menu_->addSeparator();
        addTuning(*tools);
        menu_->addSeparator();
        add({"delete", tr("&Delete the object, or the last ruler"), QKeySequence::Delete},
            [=, window = window_] {
                const Step* step = window->session().document().pipeline.lastTaking(
                    {Takes::BallsAndRegions, Takes::Regions, Takes::LabelEdits, Takes::Landmarks});
                if (window->labelState().object() != nullptr && !line->isChecked() &&
                    isLabelling(window->session().document().pipeline)) {
                    window->labelState().removeObject();
                } else if (step == nullptr || line->isChecked()) {
                    ruler->removeLast();
                } else if (step->operation->takes == Takes::BallsAndRegions) {
                    tool->removeSelected();
                } else if (step->operation->takes == Takes::Regions) {
                    tool->removeSelectedRegion();
                } else {
                    places->removeOne();
                }
            });
        add({"removeRegion", tr("Remove the last re&gion")}, [tool] { tool->removeLastRegion(); });
        add({"calibrate", tr("&Calibrate\u2026"), tr("Ctrl+K")},
            [window = window_] { askForCalibration(*window); });
    }

private:
    static Applies taking(Takes one, Takes other) {
        return
            [=](const Pipeline& pipeline) { return pipeline.lastTaking({one, other}) != nullptr; };
    }

    void addMode(QActionGroup& tools, QAction* action, ObjectTool::Mode mode,
                 PlaceTool::Mode placing = PlaceTool::Mode::Off,
                 PaintTool::Mode painting = PaintTool::Mode::Off) {
        tools.addAction(action);
        QObject::connect(action, &QAction::toggled, window_, [=, window = window_](bool on) {
            if (on) {
                window->views().objectTool().setMode(mode);
                window->views().placeTool().setMode(placing);
                window->views().paintTool().setMode(painting);
            }
        });
    }

    void offer(QAction* action, const QString& iconName, const QString& help,
               const Applies& applies) {
        action->setEnabled(false);
        showAsTool(action, iconName, help);
        QObject::connect(session_, &Session::documentChanged, action, [=, session = session_] {
            const bool isOn = applies(session->document().pipeline);
            if (!isOn && action->isChecked()) {
                action->actionGroup()->actions().front()->setChecked(true);
            }
            action->setEnabled(isOn);
        });
    }

    /// Their digits follow the pointer's and the ruler's.
    QAction* addTool(const QActionGroup& tools, const QString& name, const QString& text) {
        const QString digit = QString::number((tools.actions().size() + 1) % 10);
        return addSwitch({name, text, digit, {}, false}, false, [](bool) {});
    }

    void addObjectTools(QActionGroup& tools) {
        using Mode = ObjectTool::Mode;
        const QString region = ' ' + tr("Only what is in a region counts. Ctrl+click removes one.");
        for (const auto& [mode, name, text, help] :
             {std::tuple{Mode::Edit, "edit", tr("&Edit"),
                         tr("Click or drag across to add an object; with Shift, also over another. "
                            "Drag one to move it, or its rim to resize it. Ctrl+click deletes.")},
              {Mode::Size, "size", tr("Pick &size"),
               tr("Drag across one object to look for its like.")},
              {Mode::Rectangle, "rectangle", tr("Rec&tangle"),
               tr("Drag from corner to corner.") + region},
              {Mode::Circle, "circle", tr("C&ircle"), tr("Drag across.") + region},
              {Mode::Polygon, "polygon", tr("P&olygon"),
               tr("Click the corners, then press Enter.") + region}}) {
            QAction* action = addTool(tools, name, text);
            addMode(tools, action, mode);
            const bool isForBalls = mode == Mode::Edit || mode == Mode::Size;
            offer(action, name, help,
                  taking(Takes::BallsAndRegions,
                         isForBalls ? Takes::BallsAndRegions : Takes::Regions));
        }
    }

    /// They share their digits with tools that never apply at the same time.
    void addPaintTools(QActionGroup& tools) {
        using Mode = PaintTool::Mode;
        for (int digit = 3;
             const auto& [mode, name, text, help] :
             {std::tuple{Mode::Superpixels, "superpixels", tr("Superpixels"),
                         tr("Click or sweep over regions to add them; with Alt, to remove them.")},
              {Mode::Brush, "brush", tr("Brush"), tr("Paints; [ and ] change its size.")},
              {Mode::Eraser, "eraser", tr("Eraser"),
               tr("Erases from the selected object, or without one from all.")},
              {Mode::Polygon, "outline", tr("Polygon"),
               tr("Click the corners, then press Enter. Drag one to move it.")},
              {Mode::Box, "box", tr("Box"), tr("Drag from corner to corner.")},
              {Mode::Fill, "fill", tr("Fill"), tr("Click an area that objects enclose.")}}) {
            QAction* action =
                addSwitch({name, text, QString::number(digit++), {}, false}, false, [](bool) {});
            addMode(tools, action, ObjectTool::Mode::Off, PlaceTool::Mode::Off, mode);
            offer(action, name, help, isLabelling);
            if (mode == Mode::Superpixels) {
                QObject::connect(action, &QAction::enabledChanged, action,
                                 [=, window = window_](bool on) {
                                     if (on && window->labelState().labelling().objects.empty()) {
                                         action->setChecked(true);
                                     }
                                 });
            }
        }
    }

    void addTuning(QActionGroup& tools) {
        ExampleTool* tool = &window_->views().exampleTool();
        QAction* pointer = tools.actions().front();
        QAction* tune = addSwitch({"tune", tr("Tu&ne"), tr("T"), "tune"}, false,
                                  [tool, window = window_](bool on) {
                                      window->tunePanel().setOpen(on);
                                      tool->showExamples(on);
                                  });
        QObject::connect(tool, &ExampleTool::finished, pointer, [=] { pointer->setChecked(true); });
        for (const auto& [mode, command, help] :
             {std::tuple{ExampleTool::Mode::Mark, Command{"mark", tr("Mark"), tr("X"), "mark"},
                         tr("Click a true object, or drag across it to give its size. Click a mark "
                            "to remove it.")},
              {ExampleTool::Mode::Region,
               Command{"exampleRegion", tr("Region"), tr("G"), "rectangle"},
               tr("Drag around a part in which all true objects are marked. A click removes "
                  "it.")}}) {
            QAction* action = addSwitch({command.name, command.text, command.shortcut}, false,
                                        [tool, tune, own = mode](bool on) {
                                            tool->setMode(own, on);
                                            tune->setChecked(on || tune->isChecked());
                                        });
            addMode(tools, action, ObjectTool::Mode::Off);
            describeTool(action, command.iconName, help);
            window_->tunePanel().addTool(action);
            QObject::connect(tune, &QAction::toggled, action, [=](bool on) {
                pointer->setChecked(pointer->isChecked() || (!on && action->isChecked()));
            });
        }
    }

    void addPlaceTools(QActionGroup& tools) {
        using Mode = PlaceTool::Mode;
        for (const auto& [mode, name, text, help] :
             {std::tuple{Mode::Merge, "merge", tr("&Merge"),
                         tr("Drag from one object to another.")},
              {Mode::Cut, "cut", tr("C&ut"), tr("Drag a line across an object.")},
              {Mode::Erase, "erase", tr("Delete"), tr("Click an object.")}}) {
            QAction* action = addTool(tools, name, text);
            addMode(tools, action, ObjectTool::Mode::Off, mode);
            // Regions take the place of the objects that these work on.
            offer(action, name, help, [](const Pipeline& pipeline) {
                const Step* last = pipeline.lastTaking({Takes::LabelEdits, Takes::Regions});
                return last != nullptr && last->operation->takes == Takes::LabelEdits;
            });
        }
        offer(add({"worst", tr("&Worst point"), tr("W"), {}, false},
                  [window = window_] { window->views().revealWorstPoint(); }),
              "worst", tr("Goes to the smallest margin, and its nearest point on the zone."),
              [](const Pipeline& pipeline) {
                  return pipeline.lastOutput(Kind::MarkList).ends_with(".worst");
              });
        QAction* landmarks =
            addSwitch({"landmark", tr("&Landmarks"), tr("L"), {}, false}, false, [](bool) {});
        addMode(tools, landmarks, ObjectTool::Mode::Off, Mode::Landmark);
        offer(landmarks, "landmark",
              tr("Click a feature of the scan that is to move, and then the same one in the main "
                 "image. Delete removes the last pair."),
              [](const Pipeline& pipeline) {
                  return pipeline.lastComparison() != nullptr ||
                         pipeline.lastTaking({Takes::Landmarks}) != nullptr;
              });
    }
};

} // namespace

void addMeasureMenu(MainWindow& window, QToolBar& toolBar) {
    MeasureMenu(window, toolBar).build();
}

} // namespace voxcaliper::ui
