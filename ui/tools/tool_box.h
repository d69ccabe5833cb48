#pragma once

#include "ui/tools/tool.h"
#include <QObject>

class QAction;
class QActionGroup;

namespace voxcaliper::ui {

class RulerTool;

/// All tools, of which one is active. Those that operations declare get their actions here, named
/// action.ID, which are enabled while the current tab's steps offer them.
class ToolBox : public QObject, public SliceUser {
    Q_OBJECT

public:
    using Maker = std::function<std::unique_ptr<Tool>(const ToolSite&)>;

    ToolBox(Session& session, ViewGrid& views, ObjectSelection& selection);
    ~ToolBox() override;

    const ToolSite& site() const { return site_; }
    /// Before the first document.
    void addGesture(const std::string& gesture, Maker make) { makers_[gesture] = std::move(make); }
    /// One that no operation declares, with the checkable action that chooses it.
    void addTool(std::unique_ptr<Tool> tool, QAction* action);
    /// One that sees the pointer's input first, and paints at any time.
    void addBesidePointer(std::unique_ptr<Tool> tool);
    /// The actions of the pointer and the ruler, which are always there.
    void addStandardTools(QAction* pointer, QAction* ruler);

    /// Makes the actions of newly registered operations, and enables those of the current tab.
    void takeOffers();

    /// Of the current tab; with no spec where it has none of this gesture.
    OfferedTool offered(std::string_view gesture) const;
    /// Has the user draw one ruler, and then calls `done`.
    void drawRuler(std::function<void()> done);
    /// The Delete key.
    void removeOne();

    bool takePointer(const Pointer& pointer) override;
    bool takeKey(int key) override;
    void takePick(const Pointer& press) override;
    bool wantsLasso() const override { return active_->wantsLasso(); }
    void takeLasso(const Lasso& lasso) override { active_->takeLasso(lasso); }
    void paint(QPainter& painter, const Slice& slice) const override;

signals:
    /// For menus and buttons to show.
    void actionMade(QAction* action);
    /// Follows every change of the document or the tab, once the actions are up to date.
    void offersChanged();

private:
    struct Entry {
        std::unique_ptr<Tool> tool;
        QAction* action = nullptr;
        /// Empty for one that is not declared.
        std::string id;
    };

    void declare(const ToolSpec& spec);
    void activate(Tool* tool);
    bool isPointerActive() const { return active_ == entries_.front().tool.get(); }

    ToolSite site_;
    std::map<std::string, Maker, std::less<>> makers_;
    QActionGroup* group_;
    /// The pointer and the ruler first.
    std::vector<Entry> entries_;
    std::vector<std::unique_ptr<Tool>> besidePointer_;
    RulerTool* ruler_ = nullptr;
    Tool* active_ = nullptr;
    std::vector<OfferedTool> offers_;
    std::size_t knownOperations_ = 0;
};

} // namespace voxcaliper::ui
