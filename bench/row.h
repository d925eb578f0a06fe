#pragma once

#include <cstdio>
#include <string_view>

#include <fmt/core.h>

// What a benchmark tells the runner: see rows.py. No text may need escaping.
namespace gpuplan::bench {

inline void Emit(std::string_view what, std::string_view measured, std::string_view baseline,
                 std::string_view target, std::string_view verdict) {
  fmt::print(R"({{"what": "{}", "measured": "{}", "baseline": "{}", "target": "{}", "verdict": "{}"}}{})",
             what, measured, baseline, target, verdict, '\n');
  std::fflush(stdout);
}

inline void Report(std::string_view what, std::string_view measured, std::string_view target, bool is_met,
                   std::string_view baseline = "") {
  Emit(what, measured, baseline, target, is_met ? "met" : "missed");
}

}  // namespace gpuplan::bench
