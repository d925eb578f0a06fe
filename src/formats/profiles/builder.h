#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/profiles/read.h"
#include "formats/skipped.h"

namespace gpuplan::cpu {

// Collects a profile. Equal stacks are added up, so memory follows the distinct ones.
class ProfileBuilder {
 public:
  ProfileBuilder(const ReadOptions& options, Symbols& symbols, Notes& notes);

  Profile& Draft() { return profile_; }
  Symbols& Names() { return symbols_; }
  [[nodiscard]] const std::string& WantedType() const { return wanted_type_; }

  uint32_t OriginId(const CpuOrigin& origin);
  // Returns false if it was skipped.
  bool Add(std::span<const FrameId> root_first, double value, uint32_t origin = 0);
  void Skip(std::string why);
  void SkipTooDeep();

  // The file's other types or events, which are never added to the one that was read.
  void LeftOut(const std::vector<std::string>& types);
  // Believes the file's duration only if it can be one. Call it after the samples.
  void SetWindow(double seconds, double period_seconds = 0);
  // For formats that do not say what they measure.
  Status TakeTypeFromOptions();

  [[nodiscard]] Status CheckRoom() const;
  Result<Profile> Finish() &&;

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t number = 0;  // Of the stack, from 1.
  };

  void Grow();

  std::string wanted_type_;
  Symbols& symbols_;
  Notes& notes_;
  Profile profile_;
  SkippedRecords skipped_;
  std::map<CpuOrigin, uint32_t> origin_ids_ = {{{}, 0}};
  std::vector<Slot> slots_ = std::vector<Slot>(1024);  // An open hash table: a node for each stack is slow.
};

Failure Damaged(std::string_view cause);

// What a type of pprof or OTLP, or an event of perf, measures.
Quantity QuantityOf(std::string_view type);
// Empty if it is not a unit of time.
std::optional<double> SecondsIn(std::string_view unit);

// The one that `wanted` names, else the one that is nearest to CPU time.
Result<size_t> ChooseType(const std::vector<std::string>& types, std::string_view wanted);

// Sets the quantity and the rate from pprof's and OTLP's types, each written "type/unit".
void DescribeValues(const std::string& type, std::string_view period_type, double period, Profile& profile);

// The part of an origin that a label or attribute of this name gives, or null.
std::string* OriginField(std::string_view label, CpuOrigin& origin);

}  // namespace gpuplan::cpu
