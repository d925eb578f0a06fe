#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "analysis/cpu/rules.h"
#include "model/profile.h"

namespace gpuplan::cpu {

constexpr uint32_t kNoFrame = std::numeric_limits<uint32_t>::max();

enum class Whose : unsigned char { kLibrary, kPresumedOwn, kOwn };

// What the rules say of one frame.
struct Role {
  // The same for every frame that a report shows as one function, in a profile and in its baseline.
  FunctionId shown = 0;
  Cause cause = Cause::kCompute;
  Blocks blocks = Blocks::kNo;
  Whose whose = Whose::kLibrary;
  Runtime runtime = Runtime::kNative;
  bool is_package = false;  // Installed and not known to us, as the user's own program may be.
  bool is_kernel = false;
  bool is_unknown = false;
  bool is_unknown_own = false;  // It has no name, in a binary that may be the user's.
};

// A stack, judged as a whole.
struct Judged {
  std::span<const FrameId> frames;  // Without the profiler's own.
  double value = 0;
  FrameId owner = kNoFrame;     // The user's function that is nearest to the leaf.
  FrameId loop = kNoFrame;      // If it computes: the owner, or without one the library's function.
  FrameId evidence = kNoFrame;  // The frame that decided the cause.
  Cause cause = Cause::kCompute;
  Cause feeds = Cause::kCompute;  // kTokenizing or kLoading, if it is under one of those.
  Runtime runtime = Runtime::kNative;
  bool allocates = false;  // Even if a parser is charged for that.
  bool is_blind = false;   // It ends where there are no symbols, and nothing else explains it.
};

class Frames {
 public:
  explicit Frames(const Symbols& symbols) : symbols_(symbols) { Update(); }

  // Call it after more was read into the symbols.
  void Update();

  [[nodiscard]] const Symbols& Names() const { return symbols_; }
  [[nodiscard]] const Role& RoleOf(FrameId frame) const { return roles_[frame]; }
  [[nodiscard]] const Role& RoleOfFunction(FunctionId function) const { return by_function_[function]; }
  [[nodiscard]] const Function& FunctionAt(FrameId frame) const;
  // Its name, with its binary if it has no other.
  [[nodiscard]] std::string Label(FunctionId function) const;

  // In the order of the profile's stacks.
  [[nodiscard]] std::vector<Judged> Judge(const Profile& profile) const;

 private:
  [[nodiscard]] bool MayHoldBlockedThreads(const Profile& profile) const;

  const Symbols& symbols_;
  std::vector<Role> by_function_;
  std::vector<Role> roles_;
  std::unordered_map<std::string, FunctionId> shown_;
};

}  // namespace gpuplan::cpu
