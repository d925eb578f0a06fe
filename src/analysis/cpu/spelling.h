#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"

namespace gpuplan::cpu {

// A function as the rules spell it, whichever profiler named it. Reports keep the profile's own spelling.
struct Spelling {
  // Demangled, without arguments, templates or linker suffixes, and with "." for the "/" of a package.
  std::string symbol;
  std::string file;  // Under Python's library folders, only the part below them.
  std::string module;
  int line = 0;               // Where the name itself holds one.
  bool is_installed = false;  // The file is in one of those folders,
  bool is_package = false;    // and not of Python's own library.
};

Spelling Spell(const Function& function);

// Patterns separated by "|", in which "*" stands for any text.
class Globs {
 public:
  explicit Globs(std::string_view patterns);  // They must outlive it.

  [[nodiscard]] bool IsEmpty() const { return globs_.empty(); }
  [[nodiscard]] bool Match(std::string_view text) const;

 private:
  std::vector<std::vector<std::string_view>> globs_;  // Each as the parts between its stars.
};

}  // namespace gpuplan::cpu
