#include "engine/ops/classify/strokes.h"
#include "kernels/forest/forest.h"
#include "ui/panels/objects_panel.h"
#include "ui/session/session.h"
#include "ui/shell/opener.h"
#include "ui/shell/workbench.h"
#include "ui/tasks/classify/class_brush.h"
#include "ui/tasks/tasks.h"
#include "ui/tools/tool_box.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/flow_layout.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QInputDialog>
#include <QMainWindow>
#include <QPushButton>
#include <QSpinBox>
#include <QToolButton>
#include <fmt/ranges.h>

namespace voxcaliper::ui {

namespace {

constexpr const char* classGesture = "class-strokes";

/// A button for each class to paint, named class.N, and the brush's width.
class ClassPanel : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(ClassPanel)

public:
    explicit ClassPanel(Workbench& bench) : bench_(bench), classes_(new FlowLayout({2, 2})) {
        auto* width = new QSpinBox;
        width->setObjectName("class.width");
        width->setRange(1, 200);
        width->setSuffix(tr(" px"));
        width->setValue(choice_.width);
        connect(width, &QSpinBox::valueChanged, this, [this](int value) { choice_.width = value; });
        auto* others = new FlowLayout({4, 4});
        const auto add = [&](const char* name, const QString& text, const auto& act) {
            auto* button = new QPushButton(text);
            button->setObjectName(name);
            connect(button, &QPushButton::clicked, this, act);
            others->addWidget(button);
        };
        add("class.add", tr("Add class\u2026"), [this] { askForClass(); });
        add("class.image", tr("Add image\u2026"), [this] { askForImage(); });
        QVBoxLayout* layout = stackIn(this, 6);
        layout->addLayout(classes_);
        layout->addWidget(labelled(tr("Brush size"), width));
        layout->addLayout(others);
        connect(bench.tools, &ToolBox::offersChanged, this, [this] { listClasses(); });
        connect(bench.tools, &ToolBox::actionMade, this, [this](QAction* action) {
            if (action->objectName() == "action.class-brush") {
                brush_ = action;
                connect(action, &QAction::enabledChanged, action, &QAction::setChecked);
            }
        });
    }

    const BrushChoice& choice() const { return choice_; }
    bool isOffered() const { return !step().empty(); }

private:
    std::string step() const { return bench_.tools->offered(classGesture).step; }

    void listClasses() {
        const Pipeline& pipeline = bench_.session->document().pipeline;
        const auto names = isOffered() ? classNamesOf(pipeline.step(step()).settings) : names_;
        if (std::exchange(names_, names) == names) {
            return;
        }
        clearLayout(classes_);
        choice_.classNumber = std::min(choice_.classNumber, static_cast<int>(names.size()));
        for (int number = 1; const std::string& name : names) {
            QPixmap swatch(14, 14);
            swatch.fill(toColour(classColour(number)));
            addChoice(number++, swatch, QString::fromStdString(name).replace('&', "&&"));
        }
        addChoice(0, icon("eraser"), tr("Rub out"));
    }

    void addChoice(int number, const QIcon& picture, const QString& text) {
        auto* button = new QToolButton;
        button->setObjectName(QString("class.%1").arg(number));
        button->setIcon(picture);
        button->setText(text);
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        button->setFocusPolicy(Qt::TabFocus);
        button->setCheckable(true);
        button->setAutoExclusive(true);
        classes_->addWidget(button);
        button->setChecked(number == choice_.classNumber);
        connect(button, &QToolButton::clicked, this, [this, number] {
            choice_.classNumber = number;
            brush_->setChecked(true);
        });
    }

    void askForClass() {
        if (names_.size() == kernels::mostClasses) {
            emit bench_.session->informed(
                tr("There can be up to %1 classes.").arg(kernels::mostClasses));
            return;
        }
        bool isGiven = false;
        QString name = QInputDialog::getText(this, tr("Add class"), tr("Name"), QLineEdit::Normal,
                                             {}, &isGiven);
        if (!isGiven) {
            return;
        }
        choice_.classNumber = static_cast<int>(names_.size()) + 1;
        brush_->setChecked(true);
        bench_.session->edit(tr("Add class"), [&](Document& document) {
            name = name.remove(',').trimmed().isEmpty() ? tr("Class %1").arg(choice_.classNumber)
                                                        : name;
            document.pipeline.set(
                step(), classNamesParam().key,
                fmt::format("{}, {}", fmt::join(names_, ", "), name.toStdString()));
        });
    }

    void askForImage() {
        if (const QString path = askForFile(this, tr("Add an image to paint on"));
            !path.isEmpty()) {
            bench_.opener->addImage(path);
        }
    }

    Workbench& bench_;
    BrushChoice choice_;
    FlowLayout* classes_;
    std::vector<std::string> names_;
    QAction* brush_ = nullptr;
};

} // namespace

void addClassify(Workbench& bench) {
    auto* panel = new ClassPanel(bench);
    bench.results->addPart(panel, 0, [panel] { return panel->isOffered(); });
    bench.tools->addGesture(classGesture, [panel](const ToolSite& site) {
        return std::make_unique<ClassBrush>(site, panel->choice());
    });
}

} // namespace voxcaliper::ui
