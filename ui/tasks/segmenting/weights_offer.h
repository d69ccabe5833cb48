#pragma once

#include <QWidget>

#include <functional>

namespace voxcaliper::ui {

class Session;

/// What stands in for SAM's options until its weights are there: a download, or a folder of the
/// user's. `got` is called once they are.
QWidget* makeWeightsOffer(Session& session, const std::function<void()>& got);

} // namespace voxcaliper::ui
