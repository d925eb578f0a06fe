#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/snapshot.h"

// Ways to look something up in a snapshot that keep where it came from.
namespace gpuplan::aicr {

struct Seen {
  struct Part {
    std::string text;
    std::optional<int64_t> nodes;  // How many have it.
    bool is_term = false;          // The text is a word of the catalogue.
  };

  std::vector<Part> parts;  // None if it is unknown.
  std::string path;         // Where it was read, or would have been.

  [[nodiscard]] bool IsKnown() const { return !parts.empty(); }
  // The parts' texts, without their counts.
  [[nodiscard]] std::string Text() const;
};

Seen SeenText(std::string_view text, std::string path);
Seen SeenTerm(std::string_view term, std::string path);
Seen SeenCount(std::optional<int64_t> count, std::string path);
Seen FirstKnown(std::initializer_list<Seen> candidates);

std::string LabelPath(std::string_view key);

Seen Reading(const Snapshot& snapshot, std::string_view path);
// Each value of the label, the commonest first.
Seen Tally(const Snapshot& snapshot, std::string_view label);
Seen TallyOfFact(const Snapshot& snapshot, std::string_view key);

// The next four say "none seen" if their section was recorded and has nothing of the kind.
Seen Labelled(const Snapshot& snapshot, std::string_view label);
// The labels that begin so, under one name.
Seen LabelFamily(const Snapshot& snapshot, std::string_view prefix, std::string_view name);
Seen Software(const Snapshot& snapshot, std::string_view role);
// The entries whose keys begin with one of these.
Seen KeysIn(const Snapshot& snapshot, std::string_view section,
            std::initializer_list<std::string_view> prefixes);

bool IsFound(const Seen& seen);
// The first that found something. "None seen" needs every place to have been looked in.
Seen AnyFound(std::initializer_list<Seen> places);

}  // namespace gpuplan::aicr
