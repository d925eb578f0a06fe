#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/enum_names.h"

namespace gpuplan {

// Written as a percentage.
struct Ratio {
  double value = 0;
};

struct Money {
  double amount = 0;
  std::string currency;
};

// A word of the catalogue, such as "constraint.compute", so that it is translated with its sentence.
struct Term {
  std::string id;
};

// "PREFIX.NAME" for a value of an enum.
template <typename Enum>
Term TermOf(std::string_view prefix, Enum value) {
  return {fmt::format("{}.{}", prefix, NameOf(value))};
}

struct Argument;

// Something to tell the user, not yet in any language. report/ words it.
struct Message {
  std::string_view id;
  std::vector<Argument> arguments;
};

struct Argument {
  using Value = std::variant<std::string, int64_t, double, Ratio, Money, Term, Time, Duration, Message>;

  template <typename T>
  Argument(std::string_view argument_name, const T& given) : name(argument_name) {
    if constexpr (std::integral<T>) {
      value = static_cast<int64_t>(given);
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      value = std::string(given);
    } else {
      value = given;
    }
  }

  std::string_view name;
  Value value;
};

using Arguments = std::vector<Argument>;

// What a report says about its own inputs.
struct Note {
  enum class Kind {
    kGap,  // Something could not be read: a warning, and the result is not complete.
    kWarning,
    kChoice,  // A source that we picked: an assumption that is also printed on stderr.
    kAssumption,
  };

  // What was being read, if only some commands need it.
  enum class Topic {
    kAny,
    kAutoscalers,
    kDemand,
    kJobRuns,
    kLabelSchemes,
    kScheduling,
    kServing,
    kSetup,
    kStatements,
    kTelemetry
  };

  Kind kind = Kind::kWarning;
  std::string cluster;  // Empty when it concerns them all.
  Message message;
  Topic topic = Topic::kAny;
};

// Collects the notes of one cluster.
class Notes {
 public:
  // Sets the topic of the notes that are added while it lasts.
  class About {
   public:
    About(Notes& notes, Note::Topic topic) : notes_(notes), before_(std::exchange(notes.topic_, topic)) {}
    About(const About&) = delete;
    About& operator=(const About&) = delete;
    ~About() { notes_.topic_ = before_; }

   private:
    Notes& notes_;
    Note::Topic before_;
  };

  explicit Notes(std::string cluster = "") : cluster_(std::move(cluster)) {}

  void Gap(std::string_view id, Arguments arguments = {}) { Add(Note::Kind::kGap, id, std::move(arguments)); }
  void Gap(const Error& error) { Gap("note.error", Explain(error)); }
  void Warn(std::string_view id, Arguments arguments = {}) {
    Add(Note::Kind::kWarning, id, std::move(arguments));
  }
  void Warn(const Error& error) { Warn("note.error", Explain(error)); }
  void Chose(std::string_view id, Arguments arguments) { Add(Note::Kind::kChoice, id, std::move(arguments)); }
  void Assume(std::string_view id, Arguments arguments = {}) {
    Add(Note::Kind::kAssumption, id, std::move(arguments));
  }

  [[nodiscard]] const std::string& Cluster() const { return cluster_; }
  void Adopt(Notes& other);
  std::vector<Note> Take() { return std::exchange(notes_, {}); }

 private:
  static Arguments Explain(const Error& error);
  void Add(Note::Kind kind, std::string_view id, Arguments arguments);

  std::string cluster_;
  Note::Topic topic_ = Note::Topic::kAny;
  std::vector<Note> notes_;
};

}  // namespace gpuplan
