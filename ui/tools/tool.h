#pragma once

#include "engine/graph/tools.h"
#include "ui/views/slice.h"
#include <QCoreApplication>

namespace voxcaliper::ui {

class ObjectSelection;
class Session;
class ViewGrid;

/// What tools work on.
struct ToolSite {
    Session& session;
    ViewGrid& views;
    ObjectSelection& selection;
    /// Goes back to the pointer.
    std::function<void()> finish;
};

/// One gesture in the views. It is made once for each tool that operations declare, and told which
/// step it works for.
class Tool {
    Q_DECLARE_TR_FUNCTIONS(Tool)

public:
    explicit Tool(const ToolSite& site)
        : session_(site.session), views_(site.views), selection_(site.selection),
          finish_(site.finish) {}
    virtual ~Tool() = default;
    Tool(const Tool&) = delete;
    Tool& operator=(const Tool&) = delete;

    /// With no spec while no step on show has it.
    const OfferedTool& offer() const { return offer_; }
    void setOffer(const OfferedTool& offer) { offer_ = offer; }

    bool isActive() const { return isActive_; }
    void setActive(bool isActive);

    /// False for one that acts at once when it is chosen, in `activated`.
    virtual bool isMode() const { return true; }
    /// While it is active. For a tool that works beside the pointer, the result says whether the
    /// pointer is to be kept from it.
    virtual bool take(const Pointer& /*pointer*/) { return false; }
    virtual bool takeKey(int /*key*/) { return false; }
    virtual bool wantsLasso() const { return false; }
    /// From the 3D view.
    virtual void takeLasso(const Lasso& /*lasso*/) {}
    /// Drops the gesture so far, and returns whether there was one. Esc and every change of the
    /// document call it.
    virtual bool giveUp() { return false; }
    /// Active or not.
    virtual void paint(QPainter& /*painter*/, const Slice& /*slice*/) const {}
    /// For the Delete key; the active tool is asked first. Returns whether it was its business.
    virtual bool removeOne() { return false; }

protected:
    /// After it has become active or inactive.
    virtual void activated() {}

    /// One undo step. The edit gets its step, verb and time point from the tool's declaration.
    void addEdit(const Edit& edit) { addEdits({edit}); }
    void addEdits(const std::vector<Edit>& edits);
    /// Whether the places, in the main image's voxels, lie on objects where the tool needs that.
    /// Says what to do where they do not.
    bool isAimed(const std::vector<Vec3>& voxels) const;
    /// Among the shapes of the current tab.
    std::optional<std::size_t> shapeAt(const Pointer& pointer) const;

    /// What is this near on the screen counts as touched.
    static constexpr double gripPixels = 5;

    Session& session_;
    ViewGrid& views_;
    ObjectSelection& selection_;
    std::function<void()> finish_;

private:
    OfferedTool offer_;
    bool isActive_ = false;
};

template <class Gesture>
std::unique_ptr<Tool> makeTool(const ToolSite& site) {
    return std::make_unique<Gesture>(site);
}

/// What a gesture has drawn so far, through positions in a plane.
void paintDraftLine(QPainter& painter, const Slice& slice, const std::vector<Vec3>& positions);
/// Likewise a ball, with its diameter.
void paintDraftBall(QPainter& painter, const Slice& slice, const Vec3& centre, double radius);

} // namespace voxcaliper::ui
