#pragma once

#include <vector>

#include "model/fleet.h"
#include "model/objects.h"

namespace gpuplan {

inline bool IsReservationNamespace(std::string_view ns) {
  return ns == "runai-reservation" || ns == "kai-resource-reservation";
}

// Puts the fractions of Run:ai and KAI on the GPUs that their reservation pods hold, and works out each
// sharer's part of a FRACTION GPU.
void ShareFractions(const Objects& objects, const std::vector<const Pod*>& pods, std::vector<Gpu>& gpus);

}  // namespace gpuplan
