#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "model/trace.h"

namespace gpuplan::replay {

// Which GPU a share goes on: the index of one that is partly used, or this for one that is free.
constexpr int kFreshGpu = -1;

// What is free on a node.
struct Machine {
  int64_t cpu = 0;
  int64_t memory_mib = 0;
  int64_t whole = 0;           // GPUs that hold nothing.
  int64_t idle = 0;            // Thousandths of all its GPUs.
  std::vector<int64_t> parts;  // Of each GPU that holds shares. An entry of kWholeGpu is spare.
  std::vector<std::pair<int64_t, int64_t>> kinds;  // Its GPU pods, counted by KindOf.
  size_t model = 0;
  const TraceNode* node = nullptr;

  // How many such pods it has room for. Of shares it says only whether there is room for one.
  [[nodiscard]] int64_t RoomFor(const Ask& ask) const;
  // The fullest GPU that has room for the share.
  [[nodiscard]] int TightestFor(const Ask& ask) const;

  // Returns the GPU to give the share back to.
  int Take(const Ask& ask, int gpu);
  void Give(const Ask& ask, int gpu);
};

inline bool HasRoomIn(int64_t part, const Ask& ask) { return part >= ask.share && part < kWholeGpu; }

// Its number of GPUs, or 0 for a share.
inline int64_t KindOf(const Ask& ask) { return ask.IsShare() ? 0 : ask.gpus; }

}  // namespace gpuplan::replay
