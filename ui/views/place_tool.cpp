#include "ui/views/place_tool.h"

#include "engine/catalog.h"
#include "engine/grids.h"
#include "kernels/runtime/error.h"
#include "ui/object_selection.h"
#include "ui/session.h"
#include "ui/views/slice_view.h"

#include <QMouseEvent>

namespace voxcaliper::ui {

namespace {

/// A voxel of the object near its centre, which itself may lie outside it.
std::optional<Vec3> voxelWithin(const Objects& objects, std::size_t index) {
    const Ball& ball = objects.balls.at(index);
    for (int step = 0; step < 2 * ball.radius / objects.grid.finestSpacing() + 1; ++step) {
        for (int way = 0; way < (step > 0 ? 6 : 1); ++way) {
            Vec3 voxel = ball.centre;
            voxel.at(way / 2) += way % 2 == 0 ? step : -step;
            if (objects.at(voxel, 0) == index) {
                return voxel;
            }
        }
    }
    return std::nullopt;
}

} // namespace

PlaceTool::PlaceTool(Session& session, ObjectSelection& selection, Scene& scene, const Views& views,
                     QObject* parent)
    : SliceTool(session, scene, views, parent), selection_(selection) {
    connect(&session, &Session::documentChanged, this, &PlaceTool::endGesture);
}

void PlaceTool::setMode(Mode mode) {
    mode_ = mode;
    endGesture();
    if (mode == Mode::Landmark &&
        session_.document().pipeline.lastTaking({Takes::Landmarks}) == nullptr) {
        addAlignment();
    }
}

void PlaceTool::addAlignment() {
    const SourceKinds sources = session_.sourceKinds();
    session_.edit(tr("Add step"), [&](Document& document) {
        const Step* last = document.pipeline.lastComparison();
        if (last == nullptr) {
            throw Error("Landmarks align the second mask of a Margin or Compare step; add one.");
        }
        const Step comparison = *last;
        const std::string& port = comparison.operation->inputs.back().key;
        const std::string id = document.pipeline.add(operationNamed("align"));
        document.pipeline.connect(id, "mask", comparison.inputs.at(port));
        Ref scan(mainRole);
        for (const auto& [role, isLabels] : sources) {
            scan = isLabels ? scan : role;
        }
        document.pipeline.connect(id, "scan", scan);
        document.pipeline.connect(comparison.id, port, id + ".mask");
    });
}

void PlaceTool::endGesture() {
    if (std::exchange(first_, std::nullopt)) {
        if (SliceView* view = std::exchange(scene_.draft, {}).view) {
            view->invalidateAnnotations();
        }
    }
    guideLandmarks();
}

void PlaceTool::guideLandmarks() {
    const Step* step = session_.document().pipeline.lastTaking({Takes::Landmarks});
    std::string prompt;
    std::vector<Ref> withheld;
    if (mode_ == Mode::Landmark && step != nullptr) {
        prompt = (first_ ? tr("Click the same feature in the main image")
                         : tr("Click a feature of the scan that is to move"))
                     .toStdString();
        withheld = {step->inputs.at("scan"), first_ ? step->id + ".scan" : Ref()};
        std::erase(withheld, Ref(mainRole));
    }
    if (prompt != scene_.prompt || withheld != scene_.withheld) {
        scene_.prompt = prompt;
        scene_.withheld = withheld;
        emit withheldChanged();
    }
}

void PlaceTool::add(const QString& label, Edit edit) {
    session_.edit(label, [&](Document& document) {
        const Step* step = document.pipeline.lastTaking(
            {edit.action == "landmark" ? Takes::Landmarks : Takes::LabelEdits});
        if (step == nullptr || !session_.showsCurrentItem()) {
            return;
        }
        edit.step = step->id;
        if (edit.action == "landmark") {
            // It stays with the mask, wherever the other pairs move that.
            const Layer* moved = session_.preview()->findLayer(step->id + ".mask");
            if (moved == nullptr) {
                throw Error("There is no mask to align yet.");
            }
            const Geometry& grid = moved->image.geometry;
            edit.points[0] =
                grid.indexOf(scene_.grid.positionOf(edit.points[0]) * unitRatio(scene_.grid, grid));
        }
        document.changeItem([&](Item& item) { item.edits.push_back(edit); });
    });
}

void PlaceTool::removeOne() {
    if (mode_ == Mode::Landmark) {
        session_.edit(tr("Remove landmarks"), [](Document& document) {
            document.changeItem([](Item& item) {
                const auto last = std::ranges::find(item.edits.rbegin(), item.edits.rend(),
                                                    "landmark", &Edit::action);
                if (last != item.edits.rend()) {
                    item.edits.erase(std::next(last).base());
                }
            });
        });
    } else if (const std::optional<std::size_t> index = selection_.index()) {
        const ObjectsPtr objects = selection_.objects();
        if (const std::optional<Vec3> voxel = voxelWithin(*objects, *index)) {
            selection_.select(std::nullopt);
            add(tr("Delete object"),
                {{}, "delete", {carriedOver(*voxel, objects->grid, scene_.grid)}});
        } else {
            emit session_.informed(tr("Click that object with the Delete tool."));
        }
    }
}

bool PlaceTool::hitsObjects(const Edit& edit) const {
    const ObjectsPtr& objects = selection_.objects();
    const auto objectAt = [&](const Vec3& voxel) {
        return objects ? objects->at(carriedOver(voxel, scene_.grid, objects->grid), 0)
                       : std::nullopt;
    };
    const auto first = objectAt(edit.points.front());
    const auto last = objectAt(edit.points.back());
    QString hint;
    if (mode_ == Mode::Merge && (!first || !last || first == last)) {
        hint = tr("To merge, drag from one object to another.");
    } else if (mode_ == Mode::Cut && !objectAt((edit.points.front() + edit.points.back()) * 0.5)) {
        hint = tr("To cut, draw a line whose middle lies in the object.");
    } else if (mode_ == Mode::Erase && !first) {
        hint = tr("There is no object there.");
    }
    if (!hint.isEmpty()) {
        emit session_.informed(hint);
    }
    return hint.isEmpty();
}

void PlaceTool::finishGesture(const SliceView& view, const Vec3& position) {
    Edit edit{.points = {scene_.grid.indexOf(position)}, .axis = view.axes().sliceAxis};
    if (first_) {
        edit.points.insert(edit.points.begin(), scene_.grid.indexOf(*first_));
    }
    endGesture();
    const auto [action, label] = mode_ == Mode::Merge ? std::pair("merge", tr("Merge objects"))
                                 : mode_ == Mode::Cut ? std::pair("cut", tr("Cut object"))
                                 : mode_ == Mode::Erase
                                     ? std::pair("delete", tr("Delete object"))
                                     : std::pair("landmark", tr("Add landmarks"));
    edit.action = action;
    if (hitsObjects(edit)) {
        add(label, edit);
    }
}

bool PlaceTool::takeMouse(SliceView& view, const QMouseEvent& event) {
    constexpr double clickPixels = 3;
    const bool isLeft = event.button() == Qt::LeftButton && !view.isPanKeyDown();
    const Vec3 position = view.positionAt(event.position());
    if (isLeft && event.type() != QEvent::MouseButtonRelease) {
        view.setFocus();
        pressedPixel_ = event.position();
        if (first_ || mode_ == Mode::Erase) {
            finishGesture(view, position);
        } else {
            first_ = position;
            guideLandmarks();
        }
    } else if (isLeft && first_ && QLineF(pressedPixel_, event.position()).length() > clickPixels) {
        finishGesture(view, position);
    }
    if (first_) {
        if (SliceView* last = std::exchange(scene_.draft, {&view, {}, {*first_, position}}).view) {
            last->invalidateAnnotations();
        }
        view.invalidateAnnotations();
    }
    return isLeft || (event.buttons().testFlag(Qt::LeftButton) && !view.isPanKeyDown());
}

bool PlaceTool::takeKey(int key) {
    if (key != Qt::Key_Escape) {
        return false;
    }
    if (!first_) {
        emit finished();
    }
    endGesture();
    return true;
}

} // namespace voxcaliper::ui
