#include "ui/shell/view_menu.h"

#include "engine/objects/rulers.h"
#include "ui/panels/layers_panel.h"
#include "ui/session/session.h"
#include "ui/shell/menu_builder.h"
#include "ui/shell/theme.h"
#include "ui/tools/tool_box.h"
#include "ui/tools/window_tool.h"
#include "ui/views/view_grid.h"

#include <QMenu>

namespace voxcaliper::ui {

namespace {

class ViewMenu : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build() {
        begin(tr("&View"));
        ViewGrid* views = bench_->views;
        addWindowTool();
        add({"fit", tr("&Fit"), tr("R"), "fit"}, [views] { views->fit(); });
        add({"allViews", tr("&All views"), {}, "grid"}, [views] {
            change(*views, [](Viewing& viewing) { viewing.layout = Layout::Four; });
            views->maximise(nullptr);
        });
        QAction* crosshair = addSwitch({"crosshair", tr("&Crosshair"), tr("C"), "crosshair"}, true,
                                       [views](bool on) { views->showCrosshair(on); });
        QAction* overlays = addSwitch({"overlays", tr("&Overlays"), tr("S"), "shown"}, true,
                                      [views](bool on) { views->showOverlays(on); });
        QAction* shading =
            addSwitch({"occlusion", tr("Ambient occlusion in &3D")}, true, [views](bool on) {
                change(*views, [&](Viewing& viewing) { viewing.hasAmbientOcclusion = on; });
            });
        QObject::connect(views, &ViewGrid::camerasRestored, crosshair, [=](const Cameras& cameras) {
            crosshair->setChecked(cameras.showsCrosshair);
            overlays->setChecked(cameras.showsOverlays);
            shading->setChecked(cameras.viewing.hasAmbientOcclusion);
        });
        menu_->addSeparator();
        addPlanes();
        menu_->addSeparator();
        add({"contrast", tr("C&ontrast")}, [bench = bench_] { bench->layers->revealMainImage(); });
        addSwitch({"panels", tr("Side &panels"), tr("F9")}, true, [bench = bench_](bool on) {
            for (QWidget* panel : bench->sidePanels) {
                panel->setVisible(on);
            }
        });
        addSwitch({"lightTheme", tr("&Light theme"), {}, {}, false}, false,
                  [](bool on) { applyTheme(on ? Theme::Light : Theme::Dark); });
    }

private:
    static void change(ViewGrid& views, const std::function<void(Viewing&)>& edit) {
        Viewing viewing = views.scene().viewing;
        edit(viewing);
        views.setViewing(viewing);
    }

    void addWindowTool() {
        ToolBox& tools = *bench_->tools;
        QAction* action = addSwitch({"window", tr("&Window and level"), tr("Shift+W"), "contrast"},
                                    false, [](bool) {});
        action->setIconText(tr("Window"));
        describeTool(
            action, "contrast",
            tr("Drag sideways for the contrast, and up or down for the brightness. With the "
               "pointer, hold Ctrl and drag."));
        const auto selected = [layers = bench_->layers] {
            const Layer* layer = layers->selectedLayer();
            return layer != nullptr ? layer->ref : Ref();
        };
        tools.addTool(std::make_unique<WindowTool>(tools.site(), selected, false), action);
        tools.addBesidePointer(std::make_unique<WindowTool>(tools.site(), selected, true));
    }

    void addPlanes() {
        ViewGrid* views = bench_->views;
        add({"alongRuler", tr("Oblique planes along the last &ruler"), tr("Shift+R")},
            [bench = bench_] {
                const auto look = [bench] {
                    if (const std::vector<Ruler> all = rulersOf(bench->session->document().item());
                        !all.empty()) {
                        bench->views->lookAlong(all.back().from, all.back().to);
                    }
                };
                if (!bench->views->grid().isVolume()) {
                    emit bench->session->informed(tr("Only a volume has oblique planes."));
                } else if (rulersOf(bench->session->document().item()).empty()) {
                    emit bench->session->informed(tr("Click one end of the line to look along, "
                                                     "scroll on, and click the other."));
                    bench->tools->drawRuler([bench, look] {
                        if (!bench->session->document().isEmpty()) {
                            look();
                        }
                    });
                } else {
                    look();
                }
            });
        add({"straighten", tr("S&traighten the planes")},
            [views] { change(*views, [](Viewing& viewing) { viewing.normals.reset(); }); });
        for (const auto& [name, text, slab] : {std::tuple{"mip", tr("Slab MIP"), Slab::Maximum},
                                               {"minip", tr("Slab MinIP"), Slab::Minimum},
                                               {"meanSlab", tr("Slab mean"), Slab::Mean}}) {
            add({name, text}, [views, wanted = slab] {
                change(*views, [&](Viewing& viewing) {
                    viewing.slab = viewing.slab == wanted ? Slab::Off : wanted;
                });
            });
        }
        QMenu* outer = std::exchange(menu_, menu_->addMenu(tr("La&yout")));
        for (int place = 1;
             const QString& text : {tr("One large view"), tr("Light box"), tr("Side by side"),
                                    tr("Checkerboard"), tr("Swipe"), tr("Two colours")}) {
            add({QString("layout.%1").arg(place), text},
                [views, layout = static_cast<Layout>(place)] {
                    change(*views, [&](Viewing& viewing) { viewing.layout = layout; });
                });
            ++place;
        }
        menu_ = outer;
    }
};

} // namespace

void addViewMenu(Workbench& bench) {
    ViewMenu(bench).build();
}

} // namespace voxcaliper::ui
