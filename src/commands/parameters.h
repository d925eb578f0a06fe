#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/collections.h"
#include "base/result.h"
#include "base/text.h"
#include "base/time.h"
#include "model/enum_names.h"

namespace gpuplan {

// One flag of the command line and, if it is remote, one parameter of the API.
struct Parameter {
  enum class Kind {
    kSwitch,
    kValue,
    kRepeated,
    kList,  // Repeated, and each value may be several, separated by commas.
  };

  std::string name;
  std::string value_name;  // Empty for a switch.
  std::string help;
  Kind kind = Kind::kValue;
  std::string fallback;
  char letter = 0;
  bool remote = false;         // Never for a source, a credential or a path.
  bool is_content = false;     // A path on the command line, and what is in the file everywhere else.
  bool is_positional = false;  // On the command line, its flag may be left out.
  bool secret = false;         // Never repeated in a report.
  // Of a positional one: whether a file after -f is meant for it, and is no cluster's.
  bool (*claims_file)(const std::string& path) = nullptr;
  std::string group;  // Its heading in the help.
};

// Puts them all under one heading.
std::vector<Parameter> InGroup(std::string_view group, std::vector<Parameter> parameters);

// What the user gave for a command's parameters, as text.
class Values {
 public:
  Values(const std::vector<Parameter>& parameters, NameMap<std::vector<std::string>> given);

  [[nodiscard]] bool Given(std::string_view name) const { return given_.contains(name); }
  // The last value, else the fallback.
  [[nodiscard]] std::string Text(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> All(std::string_view name) const;

  // Errors name the flag.
  template <typename T>
  Result<T> Parse(std::string_view name, Result<T> (*parse)(std::string_view)) const {
    return InContext(fmt::format("--{}", name), parse(Text(name)));
  }

  template <typename Enum>
  Result<std::vector<Enum>> AllNamed(std::string_view name) const {
    std::vector<Enum> values;
    for (const std::string& text : All(name)) {
      ASSIGN_OR_RETURN(values.emplace_back(), InContext(fmt::format("--{}", name), ParseName<Enum>(text)));
    }
    return values;
  }

  // The flags that were given, of these parameters, for a shell. Credentials are left out.
  [[nodiscard]] std::string Repeat(const std::vector<Parameter>& parameters) const;

 private:
  NameMap<std::vector<std::string>> given_;
  NameMap<std::string> fallbacks_;
};

Result<Duration> ParseDurationValue(std::string_view text);

}  // namespace gpuplan
