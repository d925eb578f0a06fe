#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include <gtest/gtest.h>

#include "fuzz/targets.h"

namespace gpuplan::fuzz {
namespace {

// A target aborts on a broken promise, as the sanitizers do on a fault.
TEST(Fuzz, KeptInputsBreakNoPromise) {
  const std::map<std::string, void (*)(std::string_view)> targets = {
      {"captures", FuzzCaptures}, {"documents", FuzzDocuments}, {"local", FuzzLocal},
      {"metrics", FuzzMetrics},   {"objects", FuzzObjects},     {"profiles", FuzzProfiles},
      {"requests", FuzzRequests}, {"scalars", FuzzScalars},     {"snapshots", FuzzSnapshots},
      {"tables", FuzzTables},     {"written", FuzzWritten}};
  for (const auto& [name, target] : targets) {
    size_t count = 0;
    for (const auto& file : std::filesystem::directory_iterator(GPUPLAN_FUZZ_FOLDER "/inputs/" + name)) {
      std::ostringstream bytes;
      bytes << std::ifstream(file.path(), std::ios::binary).rdbuf();
      EXPECT_NO_THROW(target(bytes.str())) << file.path();
      ++count;
    }
    EXPECT_GT(count, 0U) << name;
  }
}

}  // namespace
}  // namespace gpuplan::fuzz
