#pragma once

#include "engine/annotations/editing.h"
#include "engine/graph/tools.h"
#include "engine/segments/corrections.h"
#include "engine/segments/measures.h"
#include "engine/segments/shown_image.h"
#include "ui/views/slice.h"

#include <QObject>

namespace voxcaliper::ui {

class Session;
class ToolBox;

/// The task that annotations open with, and under which a folder of pictures is not a volume.
constexpr std::string_view labelTask = "label";

/// The segments that the current tab edits, and what its tools and panels share. They are the
/// image's painted objects, or a step's result with its corrections.
class LabelState : public QObject {
    Q_OBJECT

public:
    struct Brush {
        /// Its diameter, in the finest voxels until it is typed in a unit.
        double size = 17;
        std::optional<double> millimetres;
        bool isSphere = true;
        bool locksOthers = false;
        bool allowsOverlap = false;
        /// Whether painting changes only the voxels whose values lie in the range.
        bool isLimited = false;
        std::optional<ValueRange> range;

        bool operator==(const Brush&) const = default;
    };

    LabelState(Session& session, const ToolBox& tools);

    /// Whether the current tab offers the editor's tools.
    bool isOffered() const;
    /// Whether they can be used: the views show the image and, for a step, its result.
    bool isReady() const;
    /// Whether objects share classes, as training data does. Otherwise each has its own name.
    bool hasClasses() const;
    /// Whether there is always exactly one segment, which is a step's mask.
    bool isMask() const { return found_ && found_->isMask; }
    /// Whether they are a step's objects that share no voxel. A stroke then belongs to the one that
    /// it starts in.
    bool isPartition() const { return found_ && !found_->isMask && !found_->mayOverlap; }
    /// Whether the user chooses if they may overlap.
    bool offersOverlap() const { return !editsStep() && !hasClasses(); }
    /// Whether a voxel that one gains is lost to the others.
    bool isExclusive() const { return isPartition() || (offersOverlap() && !brush_.allowsOverlap); }
    /// The output that shows them.
    Ref layer() const;

    /// Empty while the tab offers none.
    const Segments& segments() const { return segments_; }
    const Labelling& labelling() const { return segments_.labelling; }
    Slices voxelsOf(std::size_t object) const;
    /// The object that strokes go to. Without one the next stroke begins another.
    std::optional<std::size_t> index() const { return index_; }
    /// Null without one.
    const Annotation* object() const;
    /// The selected object's, or else the next one's; null while there is none.
    const Category* category() const;
    Rgb strokeColour() const;

    /// That of the segments, in the main image's unit. These need `isReady`.
    const Geometry& grid() const { return grid_; }
    Slice onGrid(Slice slice) const;
    Pointer onGrid(Pointer pointer) const;
    /// The main image, on that grid.
    ShownImage shownImage() const;
    /// Its one channel that is measured, on the host.
    Image values() const;
    SegmentMeasures measuresOf(std::size_t object) const;

    const Brush& brush() const { return brush_; }
    /// In the grid's unit.
    double brushSize() const;
    void setBrushSize(double size);
    void changeBrush(const std::function<void(Brush&)>& change);
    /// Those that lie in the brush's range of values.
    Slices inRange(const Slices& voxels) const;

    void select(std::optional<std::size_t> index);
    /// The next stroke starts another, wherever it begins.
    void startNew();
    bool isStartingNew() const { return isStartingNew_; }
    /// For a new object.
    void chooseCategory(const std::string& id);

    /// One undo step. `change` returns the object to select afterwards.
    void change(const QString& label,
                const std::function<std::optional<std::size_t>(Segments&)>& change);
    /// With the class that the user has chosen, and the rule for other objects.
    Stroke strokeOf(Shape shape, std::optional<std::size_t> object, bool erases = false) const;
    void apply(const QString& label, const Stroke& stroke);
    void changeObject(const QString& label, const std::function<void(Annotation&)>& change);
    void removeObject();
    /// Replaces each object's voxels by what `work` makes of them on the engine thread.
    void reshape(const QString& label, const std::vector<std::size_t>& objects,
                 const std::function<Slices(const Slices&, const Device&)>& work);
    /// Likewise for the selected one, or says that there is none.
    void reshapeSelected(const QString& label,
                         const std::function<Slices(const Slices&, const Device&)>& work);

    /// Stops at the first and the last.
    void goToItem(Index item);
    /// Marking one as done goes on to the next.
    void toggleDone();

signals:
    /// Also follows every change of the document, and every preview.
    void changed();

private:
    void takeDocument();
    void takeSegments();
    bool editsStep() const;
    HandWork handWork() const;

    Session& session_;
    const ToolBox& tools_;
    OfferedTool offer_;
    /// Null for painted objects, and while the step has no result.
    std::shared_ptr<const Found> found_;
    std::vector<Edit> edits_;
    Segments segments_;
    Geometry grid_;
    std::optional<std::size_t> index_;
    bool isStartingNew_ = false;
    std::string category_;
    Brush brush_;
    /// What `index_` is a place in: the item's opening, the step, and how many objects it had.
    std::tuple<std::uint64_t, std::string, std::size_t> listed_;

    /// The last image that was brought onto the grid, and what came of it.
    struct Placed {
        std::vector<ChannelPtr> from;
        Image image;
        std::optional<Image> values;
        /// By the serial of a shape.
        std::map<std::uint64_t, SegmentMeasures> measures;
    };
    mutable Placed placed_;
};

} // namespace voxcaliper::ui
