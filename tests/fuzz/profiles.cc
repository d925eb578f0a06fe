#include <cmath>

#include "analysis/cpu/spelling.h"
#include "base/limits.h"
#include "formats/profiles/read.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"

namespace gpuplan::fuzz {

void FuzzProfiles(std::string_view input) {
  StringSource head(input);
  cpu::LooksLikeProfile(head);

  StringSource source(input);
  cpu::Symbols symbols;
  Notes notes;
  const Result<cpu::Profile> profile = cpu::ReadProfile(
      source, {.name = "input", .sample_type = input.size() % 8 == 0 ? "cpu" : ""}, symbols, notes);
  if (!Succeeded(profile)) return;
  Require(std::isfinite(profile->Total()), "a profile's total is finite");
  Require(std::isfinite(profile->CpuSecondsOf(profile->Total()).value_or(0)), "its CPU time is finite");
  Require(std::isfinite(profile->window_seconds.value_or(0)), "its window is finite");
  for (const cpu::Stack& stack : profile->stacks) {
    Require(stack.value >= 0, "a stack's value is not negative");
    Require(stack.origin < profile->origins.size(), "a stack has an origin");
    Require(size_t{stack.start} + stack.depth <= profile->frames.size(), "a stack lies within the frames");
  }
  for (const cpu::FrameId frame : profile->frames) Require(frame < symbols.Frames().size(), "a frame exists");
  for (const cpu::Function& function : symbols.Functions()) cpu::Spell(function);
}

}  // namespace gpuplan::fuzz
