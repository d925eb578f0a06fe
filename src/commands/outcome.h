#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/presentation.h"

namespace gpuplan {

// A result's notes in the current language.
struct WordedNotes {
  std::vector<std::string> warnings;
  std::vector<std::string> assumptions;
  std::vector<std::string> choices;  // The assumptions that the user should see in any format.
};

// An answer with the parts that every result has: its notes, and its findings less the muted ones.
class Outcome {
 public:
  static Result<Outcome> Of(const Command& command, const Request& request);

  [[nodiscard]] std::string Render(const Presentation& presentation) const;
  // Its lists are made as they are written, so it must not outlive this outcome.
  [[nodiscard]] Json ToJson(const std::optional<Page>& page) const;
  [[nodiscard]] WordedNotes WordNotes() const;

  Answer answer;
  bool complete = true;

 private:
  [[nodiscard]] Document ToDocument(bool brief, bool with_warnings) const;

  const Command* command_ = nullptr;
  std::vector<Note> notes_;
};

Status CheckMutes(const std::vector<Mute>& muted);
bool IsMuted(const Finding& finding, const std::vector<Mute>& muted);

// A JSON Schema for the command's result.
Json ResultSchema(const Command& command);

// A finding as an entry of a list, led by its severity.
Item FindingItem(const Finding& finding);

// A plan's report, to go before its manifests, so that one file can be both read and applied.
std::string AsYamlComment(Document document, bool is_demo);

}  // namespace gpuplan
