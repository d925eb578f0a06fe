#include "analysis/cpu/frames.h"

#include <algorithm>

#include "analysis/cpu/spelling.h"
#include "base/text.h"

namespace gpuplan::cpu {
namespace {

class Matcher {
 public:
  explicit Matcher(const Match& match) : names_(match.names), places_(match.places) {}

  bool operator()(const Spelling& frame) const {
    if (!names_.IsEmpty() && !names_.Match(frame.symbol)) return false;
    if (places_.IsEmpty()) return true;
    if (frame.file.empty() && frame.module.empty()) return places_.Match("-");
    return (!frame.file.empty() && places_.Match(frame.file)) ||
           (!frame.module.empty() && places_.Match(frame.module));
  }

 private:
  Globs names_;
  Globs places_;
};

template <typename Rule>
class RuleSet {
 public:
  explicit RuleSet(std::span<const Rule> rules) : rules_(rules) {
    for (const Rule& rule : rules) {
      if constexpr (std::is_same_v<Rule, Match>) {
        matchers_.emplace_back(rule);
      } else {
        matchers_.emplace_back(rule.match);
      }
    }
  }

  // With `by_place`, only among the rules that say where the function must be.
  [[nodiscard]] const Rule* Find(const Spelling& frame, bool by_place = false) const {
    for (size_t i = 0; i < rules_.size(); ++i) {
      if constexpr (std::is_same_v<Rule, FrameRule>) {
        if (by_place && rules_[i].match.places.empty()) continue;
      }
      if (matchers_[i](frame)) return &rules_[i];
    }
    return nullptr;
  }

 private:
  std::span<const Rule> rules_;
  std::vector<Matcher> matchers_;
};

Role RoleFor(const Spelling& frame) {
  static const RuleSet kFrames(FrameRules());
  static const RuleSet kRuntimes(RuntimeRules());
  static const RuleSet kLibrary(LibraryCode());
  static const RuleSet kOwn(SurelyOwnCode());
  static const RuleSet kKernel(KernelCode());
  Role role{.is_kernel = kKernel.Find(frame) != nullptr, .is_unknown = frame.symbol == kUnknownName};
  if (const RuntimeRule* rule = kRuntimes.Find(frame)) role.runtime = rule->runtime;
  const bool is_known = kLibrary.Find(frame) != nullptr;
  const bool is_library = frame.is_installed || is_known;
  role.is_package = frame.is_package && !is_known;
  const bool is_own = !is_library && kOwn.Find(frame) != nullptr;
  // The user's own main.deflate or free() in a script is not the library's.
  const bool is_script = role.runtime == Runtime::kPython || role.runtime == Runtime::kNode;
  const bool by_place = is_own && (is_script || frame.symbol.starts_with("main."));
  if (const FrameRule* rule = kFrames.Find(frame, by_place)) {
    role.cause = rule->cause;
    role.blocks = rule->blocks;
  } else if (role.is_unknown) {
    role.is_unknown_own = frame.module.empty() || kLibrary.Find({.module = frame.module}) == nullptr;
  } else if (!is_library) {
    role.whose = is_own ? Whose::kOwn : Whose::kPresumedOwn;
  }
  return role;
}

// Builds differ in their paths and lines, and in the name of the binary.
std::string ShownKey(const Function& function) {
  if (function.name == kUnknownName) return fmt::format("{} {}", function.name, BaseName(function.module));
  if (Contains(function.name, ".") || Contains(function.name, "::")) return function.name;
  return fmt::format("{} {} {}", function.name, BaseName(function.file),
                     function.name == "(anonymous)" ? function.first_line : 0);
}

// Parsers and the like call on the system, which then is the cause. Locks, allocators and system calls own
// all that is under them.
bool Encloses(Cause cause) {
  const Pattern pattern = PatternOf(cause);
  return pattern == Pattern::kSerialization || pattern == Pattern::kHotLoop;
}

bool Refines(Cause inner, Cause outer) {
  if (outer == Cause::kFile) return inner == Cause::kNetwork;
  return outer == Cause::kSyscall;
}

// Code without frame pointers hides its caller, and a thread's body is often inlined into the library's.
FrameId LoopOf(const Judged& judged, const Role& leaf) {
  if (judged.is_blind || PatternOf(judged.cause) != Pattern::kHotLoop) return kNoFrame;
  if (judged.owner != kNoFrame) return judged.owner;
  if (judged.cause != Cause::kCompute) return judged.evidence;
  return IsCompiled(judged.runtime) && !leaf.is_kernel ? judged.frames.back() : kNoFrame;
}

// Reads one stack from its root.
class StackWalk {
 public:
  StackWalk(Judged& judged, bool may_block) : judged_(judged), may_block_(may_block) {}

  void Take(FrameId frame, const Role& role, bool is_leaf) {
    if (role.runtime != Runtime::kNative) judged_.runtime = role.runtime;
    if (role.cause != Cause::kCompute) return TakeCause(frame, role, is_leaf);
    // A function that we merely do not know, under an allocator or a parser, is part of that.
    const bool is_explained = firm_.cause != Cause::kCompute || enclosing_.cause != Cause::kCompute;
    const bool may_be_own = role.whose == Whose::kPresumedOwn || (role.is_package && !has_sure_owner_);
    if (role.whose == Whose::kOwn || (may_be_own && !is_explained)) {
      has_sure_owner_ |= role.whose == Whose::kOwn;
      judged_.owner = frame;
      firm_ = enclosing_ = {};
      is_blocked_ = false;
    }
  }

  void Finish() {
    judged_.allocates = firm_.cause == Cause::kAllocator;
    const bool is_parsers = PatternOf(firm_.cause) == Pattern::kAllocation &&
                            PatternOf(enclosing_.cause) == Pattern::kSerialization;
    const Found& found = firm_.cause == Cause::kCompute || is_parsers ? enclosing_ : firm_;
    judged_.cause = is_blocked_ ? Cause::kIdle : found.cause;
    judged_.evidence = found.frame;
  }

 private:
  struct Found {
    Cause cause = Cause::kCompute;
    FrameId frame = kNoFrame;
  };

  void TakeCause(FrameId frame, const Role& role, bool is_leaf) {
    if (role.blocks == Blocks::kAsLeaf && !is_leaf) return;
    if (role.cause == Cause::kTokenizing || role.cause == Cause::kLoading) judged_.feeds = role.cause;
    // Blocked under a lock is contention, and under a GPU call it is a wait for the GPU.
    const bool is_spoken_for = firm_.cause == Cause::kMutex || firm_.cause == Cause::kGil ||
                               PatternOf(firm_.cause) == Pattern::kGpuWait;
    is_blocked_ |= may_block_ && role.blocks != Blocks::kNo && !is_spoken_for;
    if (Encloses(role.cause)) {
      if (enclosing_.cause == Cause::kCompute && firm_.cause == Cause::kCompute) {
        enclosing_ = {role.cause, frame};
      }
    } else if (firm_.cause == Cause::kCompute || role.cause == Cause::kIdle) {
      firm_ = {role.cause, frame};
    } else if (Refines(role.cause, firm_.cause)) {
      firm_.cause = role.cause;
    }
  }

  Judged& judged_;
  bool may_block_;
  bool is_blocked_ = false;
  bool has_sure_owner_ = false;
  Found firm_;
  Found enclosing_;
};

}  // namespace

void Frames::Update() {
  const std::vector<Function>& functions = symbols_.Functions();
  for (size_t i = by_function_.size(); i < functions.size(); ++i) {
    Role& role = by_function_.emplace_back(RoleFor(Spell(functions[i])));
    role.shown = shown_.try_emplace(ShownKey(functions[i]), static_cast<FunctionId>(i)).first->second;
  }
  for (size_t i = roles_.size(); i < symbols_.Frames().size(); ++i) {
    roles_.push_back(by_function_[symbols_.Frames()[i].function]);
  }
}

const Function& Frames::FunctionAt(FrameId frame) const {
  return symbols_.Functions()[symbols_.Frames()[frame].function];
}

std::string Frames::Label(FunctionId function) const {
  const Function& named = symbols_.Functions()[function];
  if (named.name == "(anonymous)") {
    return fmt::format("{} {}:{}", named.name, BaseName(named.file), named.first_line);
  }
  if (named.name != kUnknownName || named.module.empty()) return named.name;
  return fmt::format("{} ({})", named.name, BaseName(named.module));
}

// Folded stacks do not say. Those of Python and Node come from profilers that sample by the clock.
bool Frames::MayHoldBlockedThreads(const Profile& profile) const {
  if (profile.is_on_cpu) return false;
  return profile.quantity == Quantity::kWall || profile.format != "folded" ||
         std::ranges::any_of(profile.frames,
                             [&](FrameId frame) { return roles_[frame].runtime == Runtime::kPython; });
}

std::vector<Judged> Frames::Judge(const Profile& profile) const {
  const bool may_block = MayHoldBlockedThreads(profile);
  std::vector<Judged> all;
  all.reserve(profile.stacks.size());
  for (const Stack& stack : profile.stacks) {
    Judged& judged = all.emplace_back(Judged{profile.FramesOf(stack), stack.value});
    StackWalk walk(judged, may_block);
    for (size_t i = 0; i < judged.frames.size(); ++i) {
      const Role& role = roles_[judged.frames[i]];
      if (role.cause == Cause::kProfiler) {
        judged.frames = judged.frames.first(i);
      } else {
        walk.Take(judged.frames[i], role, i + 1 == judged.frames.size());
      }
    }
    walk.Finish();
    if (profile.quantity == Quantity::kLock) judged.cause = Cause::kMutex;
    if (profile.quantity == Quantity::kAllocation) judged.cause = Cause::kAllocator;
    const Role leaf = judged.frames.empty() ? Role{.is_unknown = true} : roles_[judged.frames.back()];
    judged.is_blind = judged.cause == Cause::kCompute &&
                      (leaf.is_unknown_own || (leaf.is_unknown && judged.owner == kNoFrame));
    judged.loop = LoopOf(judged, leaf);
  }
  return all;
}

}  // namespace gpuplan::cpu
