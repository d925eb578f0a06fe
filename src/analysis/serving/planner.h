#pragma once

#include "analysis/serving/room.h"

namespace gpuplan::serving {

// What a plan may use, besides more replicas and quota.
struct Menu {
  bool spare_room = true;  // Idle holders, other clusters and MIG layouts.
  bool nodes = true;
  bool routes_first = false;  // Even where more replicas or quota would do.
};

// Moves under which every service is served at the goal, as far as the menu allows: the fewest nodes, and of
// the rest only what is needed. They are in the order in which they are taken.
Moves PlanMoves(const World& world, const Menu& menu, Trials& trials, RoomFinder& room);

// For each pool, a cap on each service that those moves leave unserved.
Moves ThrottlesAfter(const Moves& moves, const World& world, Trials& trials);

}  // namespace gpuplan::serving
