#include "ui/tasks/registration/registration.h"

#include "engine/catalog.h"
#include "engine/graph/placing.h"
#include "engine/registration/transform.h"
#include "kernels/runtime/error.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"

#include "ui/tools/pair_tool.h"

#include "ui/views/annotations.h"
#include "ui/views/view_grid.h"
#include <QPainter>

namespace voxcaliper::ui {

namespace {

bool isAutomatic(const Step& step) {
    return step.operation->id == "register";
}

/// Pairs of landmarks, for the step that aligns. Offered by a step of two masks, it works on the
/// one that aligns the second, and adds that where there is none.
class LandmarkTool : public PairTool {
public:
    explicit LandmarkTool(const ToolSite& site) : PairTool(site) {
        QObject::connect(&session_, &Session::documentChanged, &watcher_, [this] {
            if (isActive() && aligner() == nullptr) {
                finish_(); // Its step has been undone or removed.
            }
            halfChanged();
        });
    }

    void paint(QPainter& painter, const Slice& slice) const override {
        PairTool::paint(painter, slice);
        if (isActive() && aligner() != nullptr) {
            paintText(painter, slice.area.adjusted(0, 30, 0, 0), Qt::AlignHCenter | Qt::AlignTop,
                      isHalfDone() ? tr("Click the same feature in the main image")
                                   : tr("Click a feature of the scan that is to move"));
        }
    }

    bool removeOne() override {
        const Step* step = aligner();
        const std::optional<std::size_t> row =
            step != nullptr && selection_.step() == step->id ? selection_.index() : std::nullopt;
        if (step == nullptr || !(isActive() || row)) {
            return false;
        }
        session_.edit(tr("Remove landmarks"), [&, id = step->id](Document& document) {
            document.changeItem([&](Item& item) {
                const std::size_t meant =
                    row.value_or(std::ranges::count(item.edits, id, &Edit::step) - 1);
                std::size_t passed = 0;
                std::erase_if(item.edits, [&](const Edit& edit) {
                    return edit.step == id && passed++ == meant;
                });
            });
        });
        return true;
    }

protected:
    void activated() override {
        if (isActive() && aligner() == nullptr) {
            addAligner();
        } else if (isActive() && isAutomatic(*aligner())) {
            showSideBySide(views_);
        }
        halfChanged();
        views_.repaintSlices();
    }

    /// Shows the scan that the next landmark belongs in.
    void halfChanged() override {
        std::vector<Ref> withheld;
        if (const Step* step = isActive() ? aligner() : nullptr;
            step != nullptr && !isAutomatic(*step)) {
            withheld = {step->inputs.at("scan"), isHalfDone() ? step->id + ".scan" : Ref()};
            std::erase(withheld, Ref(mainRole));
        }
        views_.withhold(withheld);
    }

    void finish(const Edit& drawn) override {
        Edit edit = drawn;
        const Step* step = aligner();
        session_.edit(tr("Add landmarks"), [&](Document& document) {
            if (step == nullptr) {
                throw Error("There is nothing to register yet. Open the files first.");
            }
            edit.points[0] = movingVoxelAt(*step, views_.grid().positionOf(edit.points[0]));
            const Edit made = madeWith({step->id, step->operation->tools.data()}, edit, document);
            document.changeItem([&](Item& item) { item.edits.push_back(made); });
        });
    }

private:
    /// A landmark stays with the moving image, wherever the other pairs move that.
    Vec3 movingVoxelAt(const Step& step, const Vec3& position) const {
        const Preview& preview = *session_.preview();
        const Layer* moved = preview.findLayer(step.mainOutput());
        if (moved == nullptr) {
            throw Error("There is nothing to register yet. Open the files first.");
        }
        if (!isAutomatic(step)) {
            return inUnitOf(moved->image.geometry, views_.grid()).indexOf(position);
        }
        const Transform transform = *heldIn<Transform>(preview.outputOf(step.id + ".transform"));
        return inUnitOf(preview.steps.at(step.id).inputs.at("moving").geometry, transform.grid)
            .indexOf(transform(position));
    }

    /// Null when there is none.
    const Step* aligner() const {
        const Pipeline& pipeline = session_.document().pipeline;
        if (!pipeline.has(offer().step)) {
            return nullptr;
        }
        const std::set<std::string> upstream = pipeline.upstreamOf(offer().step);
        const auto found = std::ranges::find_if(
            pipeline.steps().rbegin(), pipeline.steps().rend(), [&](const Step& step) {
                return (step.operation->id == "align" || isAutomatic(step)) &&
                       upstream.contains(step.id);
            });
        return found == pipeline.steps().rend() ? nullptr : &*found;
    }

    void addAligner() {
        const SourceKinds sources = session_.sourceKinds();
        session_.edit(tr("Add step"), [&, reader = offer().step](Document& document) {
            Pipeline& pipeline = document.pipeline;
            const std::string& port = pipeline.step(reader).operation->inputs.at(1).key;
            const Ref mask = pipeline.step(reader).inputs.at(port);
            if (mask.empty() || pipeline.step(stepIdOf(mask)).mainInput().empty()) {
                throw Error("There is no mask to register yet. Open the masks first.");
            }
            const std::string id = pipeline.add(operationNamed("align"));
            Ref scan = pipeline.sourceOf(pipeline.step(stepIdOf(mask)));
            for (const SourceKind& source : sources) {
                scan = source.isMask() ? scan : source.role;
            }
            pipeline.connect(id, "mask", mask);
            pipeline.connect(id, "scan", scan);
            handOverTo(pipeline, id);
        });
    }

    QObject watcher_;
};

} // namespace

std::unique_ptr<Tool> makeLandmarkTool(const ToolSite& site) {
    return makeTool<LandmarkTool>(site);
}

} // namespace voxcaliper::ui
