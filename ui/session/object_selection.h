#pragma once

#include "engine/graph/pipeline.h"
#include <QObject>

namespace voxcaliper::ui {

class Session;

/// The step whose results are on show under the views, and the row that table, plot and views have
/// selected. That is kept by its place in the image, so it outlasts the slider moves that renumber
/// it.
class ObjectSelection : public QObject {
    Q_OBJECT

public:
    explicit ObjectSelection(Session& session);

    /// The ids of the steps that have one.
    const std::vector<std::string>& tabs() const { return tabs_; }
    /// That of the current tab; empty while there is none.
    const std::string& step() const { return step_; }
    void showTab(const std::string& step);

    /// The outputs of a tab's step that give its rows and its chart; empty where there is none.
    Ref rowsOf(const std::string& step) const;
    Ref chartOf(const std::string& step) const;
    /// All that could give its rows, shapes first, and the choice of one.
    std::vector<Ref> tablesOf(const std::string& step) const;
    void showTable(const Ref& ref);

    /// Of the current tab; null while there are none. Rows need not be shapes.
    const TablePtr& table() const { return table_; }
    const ShapesPtr& shapes() const { return shapes_; }
    std::optional<std::size_t> index() const {
        return rows_.size() == 1 ? std::optional(rows_.front()) : std::nullopt;
    }

    /// All that are selected, rising. `index` is the row where that is one alone.
    const std::vector<std::size_t>& rows() const { return rows_; }

    void select(std::optional<std::size_t> index);
    /// Several rows stay selected only until the table changes.
    void selectRows(std::vector<std::size_t> rows);
    /// Selects the shape once a preview has it.
    void expect(const Vec3& centre, double diameter) { wanted_ = {centre, diameter}; }

signals:
    /// Of the tabs, or of which is current.
    void tabsChanged();
    void rowsChanged();
    /// Also follows every `rowsChanged`.
    void changed();

private:
    void takeDocument();
    void takePreview();
    std::vector<Ref> listedBy(const std::string& step, Kind kind) const;

    Session& session_;
    std::vector<std::string> tabs_;
    std::string step_;
    Ref chosen_;
    TablePtr table_;
    ShapesPtr shapes_;
    /// A centre and a diameter.
    std::optional<std::pair<Vec3, double>> wanted_;
    std::vector<std::size_t> rows_;
    std::uint64_t opening_ = 0;
};

} // namespace voxcaliper::ui
