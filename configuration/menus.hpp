#pragma once

#include "host/selection/menu.hpp"

namespace blau {

/// The lines for proton-proton collisions.
Menu default_menu();

}  // namespace blau
