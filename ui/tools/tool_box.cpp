#include "ui/tools/tool_box.h"
#include "engine/catalog.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/tools/click_tool.h"
#include "ui/tools/pair_tool.h"
#include "ui/tools/region_tools.h"
#include "ui/tools/ruler_tool.h"
#include "ui/tools/select_tool.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/widgets.h"
#include <QActionGroup>
#include <QFile>

namespace voxcaliper::ui {

ToolBox::ToolBox(Session& session, ViewGrid& views, ObjectSelection& selection)
    : site_{session, views, selection, [this] { entries_.front().action->setChecked(true); }},
      makers_{{"click", makeTool<ClickTool>},          {"pair", makeTool<PairTool>},
              {"rectangle", makeTool<RegionDragTool>}, {"circle", makeTool<RegionDragTool>},
              {"polygon", makeTool<PolygonTool>},      {"reveal", makeTool<RevealTool>}},
      group_(new QActionGroup(this)) {
    views.setUser(this);
    connect(&selection, &ObjectSelection::tabsChanged, this, &ToolBox::takeOffers);
    connect(&session, &Session::documentChanged, this, [this] {
        active_->giveUp();
        ruler_->takeDocument();
        takeOffers();
    });
}

ToolBox::~ToolBox() {
    site_.views.setUser(nullptr);
}

void ToolBox::addStandardTools(QAction* pointer, QAction* ruler) {
    addTool(std::make_unique<SelectTool>(site_), pointer);
    auto rulerTool = std::make_unique<RulerTool>(site_);
    ruler_ = rulerTool.get();
    addTool(std::move(rulerTool), ruler);
    activate(entries_.front().tool.get());
}

void ToolBox::addTool(std::unique_ptr<Tool> tool, QAction* action) {
    Tool* own = entries_.emplace_back(std::move(tool), action).tool.get();
    action->setCheckable(own->isMode());
    if (own->isMode()) {
        group_->addAction(action);
        connect(action, &QAction::toggled, this, [this, own](bool on) {
            if (on) {
                activate(own);
            }
        });
    } else {
        connect(action, &QAction::triggered, this, [own] {
            own->setActive(true);
            own->setActive(false);
        });
    }
}

void ToolBox::addBesidePointer(std::unique_ptr<Tool> tool) {
    besidePointer_.emplace_back(std::move(tool))->setActive(isPointerActive());
}

void ToolBox::activate(Tool* tool) {
    if (Tool* before = std::exchange(active_, tool); before != nullptr && before != tool) {
        before->setActive(false);
    }
    for (const auto& helper : besidePointer_) {
        helper->setActive(isPointerActive());
    }
    tool->setActive(true);
}

void ToolBox::declare(const ToolSpec& spec) {
    const auto maker = makers_.find(spec.gesture);
    if (std::ranges::count(entries_, spec.id, &Entry::id) > 0 || maker == makers_.end()) {
        return;
    }
    const QString id = QString::fromStdString(spec.id);
    auto* action = new QAction(icon(QFile::exists(":/icons/" + id + ".svg") ? id : "edit"),
                               QString::fromStdString(spec.label).replace('&', "&&"), this);
    action->setObjectName("action." + id);
    action->setWhatsThis(QString::fromStdString(spec.help));
    action->setIconVisibleInMenu(false);
    action->setShortcut(QString::fromStdString(spec.shortcut));
    action->setToolTip(
        "<p>" +
        QString::fromStdString(spec.help +
                               (spec.shortcut.empty() ? "" : " (Key " + spec.shortcut + ')'))
            .toHtmlEscaped() +
        "</p>");
    action->setEnabled(false);
    addTool(maker->second(site_), action);
    entries_.back().id = spec.id;
    emit actionMade(action);
}

void ToolBox::takeOffers() {
    if (std::exchange(knownOperations_, registry().revision()) != knownOperations_) {
        for (const Operation* operation : registry().all()) {
            std::ranges::for_each(operation->tools, std::bind_front(&ToolBox::declare, this));
        }
    }
    const Document& document = site_.session.document();
    offers_ = document.isEmpty() ? std::vector<OfferedTool>()
                                 : toolsFor(document.pipeline, site_.selection.step());
    for (const Entry& entry : entries_) {
        if (entry.id.empty()) {
            continue;
        }
        const auto offer = std::ranges::find(offers_, entry.id,
                                             [](const OfferedTool& own) { return own.spec->id; });
        if (offer == offers_.end() && entry.action->isChecked()) {
            site_.finish();
        }
        entry.tool->setOffer(offer == offers_.end() ? OfferedTool() : *offer);
        entry.action->setEnabled(offer != offers_.end());
    }
    emit offersChanged();
}

OfferedTool ToolBox::offered(std::string_view gesture) const {
    const auto offer = std::ranges::find(offers_, gesture,
                                         [](const OfferedTool& own) { return own.spec->gesture; });
    return offer == offers_.end() ? OfferedTool() : *offer;
}

void ToolBox::drawRuler(std::function<void()> done) {
    entries_.at(1).action->setChecked(true);
    ruler_->drawOne(std::move(done));
}

void ToolBox::removeOne() {
    if (active_->removeOne()) {
        return;
    }
    for (const Entry& entry : entries_) {
        if (entry.tool->offer().spec != nullptr && entry.tool->removeOne()) {
            return;
        }
    }
    if (site_.selection.index()) {
        emit site_.session.informed(
            tr("These objects cannot be deleted one by one, because their steps take no "
               "corrections. Use the Split task to correct them."));
    } else if (!site_.selection.shapes()) {
        ruler_->removeLast();
    }
}

bool ToolBox::takePointer(const Pointer& pointer) {
    if (isPointerActive()) {
        return std::ranges::any_of(besidePointer_,
                                   [&](const auto& tool) { return tool->take(pointer); }) ||
               active_->take(pointer);
    }
    if (pointer.isPress()) {
        site_.views.focusSlice(pointer.plane.view);
    }
    active_->take(pointer);
    return pointer.isDown || pointer.isPress();
}

// Other tools would take the click for the start of a gesture in a slice.
void ToolBox::takePick(const Pointer& press) {
    if (isPointerActive()) {
        Pointer release = press;
        release.phase = Pointer::Phase::Release;
        release.isDown = false;
        takePointer(press);
        takePointer(release);
    }
}

bool ToolBox::takeKey(int key) {
    if (isPointerActive()) {
        return std::ranges::any_of(besidePointer_,
                                   [&](const auto& tool) { return tool->takeKey(key); });
    }
    if (active_->takeKey(key)) {
        return true;
    }
    if (key == Qt::Key_Escape && !active_->giveUp()) {
        site_.finish();
    }
    return key == Qt::Key_Escape;
}

void ToolBox::paint(QPainter& painter, const Slice& slice) const {
    for (const auto& tool : besidePointer_) {
        tool->paint(painter, slice);
    }
    for (const Entry& entry : entries_) {
        entry.tool->paint(painter, slice);
    }
}

} // namespace voxcaliper::ui
