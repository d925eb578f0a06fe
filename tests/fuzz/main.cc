#include <cstdint>

#include "fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gpuplan::fuzz::GPUPLAN_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}

// Most comparisons of 8 bytes are UBSan's own, of pointers. Tracing them takes a third of the time.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's --wrap names these.
extern "C" [[clang::no_sanitize("coverage")]] void __wrap___sanitizer_cov_trace_cmp8(uint64_t, uint64_t) {}
extern "C" [[clang::no_sanitize("coverage")]] void __wrap___sanitizer_cov_trace_const_cmp8(uint64_t,
                                                                                           uint64_t) {}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
