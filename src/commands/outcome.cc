#include "commands/outcome.h"

#include "report/words.h"

namespace gpuplan {
namespace {

Json FindingJson(const Finding& finding) {
  const WordedFinding worded = Word(finding);
  Json::Object json = {{"rule", finding.rule},        {"severity", NameOf(finding.severity)},
                       {"subject", finding.subject},  {"message", worded.message},
                       {"evidence", worded.evidence}, {"fix", worded.fix}};
  if (!finding.team.empty())
    Append(json, {{"team", finding.team}, {"contact", Json::OrNull(finding.contact)}});
  return json;
}

Section ListSection(std::string_view title, const std::vector<std::string>& texts) {
  ItemList list;
  for (const std::string& text : texts) list.items.push_back({.text = {.body = text}});
  return {Say(title), {std::move(list)}};
}

Status CheckMutes(const std::vector<Mute>& muted) {
  const std::vector<std::string> rules = KnownRules();
  for (const Mute& mute : muted) {
    if (!Has(rules, mute.rule)) {
      return BadInput(fmt::format("mute: unknown rule \"{}\"", Excerpt(mute.rule)),
                      Suggest(mute.rule, rules));
    }
  }
  return Ok();
}

}  // namespace

Result<Outcome> Outcome::Of(const Command& command, const Request& request) {
  const std::vector<Mute>& muted = request.settings.muted;
  RETURN_IF_ERROR(CheckMutes(muted));
  Outcome outcome;
  outcome.kind_ = command.kind;
  ASSIGN_OR_RETURN(outcome.answer, command.run(request));
  std::erase_if(outcome.answer.findings, [&](const Finding& finding) {
    return std::ranges::any_of(muted, [&](const Mute& mute) {
      return mute.rule == finding.rule && (mute.subject.empty() || mute.subject == finding.subject);
    });
  });
  outcome.WordNotes();
  return outcome;
}

// A note that holds for several clusters is given once.
void Outcome::WordNotes() {
  struct Worded {
    Note::Kind kind;
    std::string text;
    std::vector<std::string> clusters;
  };
  std::vector<Note> notes = answer.fleet->inputs.notes;
  if (answer.fleet->inputs.is_demo) notes.insert(notes.begin(), {Note::Kind::kAssumption, "", {"note.demo"}});
  Append(notes, answer.notes);
  std::vector<Worded> all;
  for (const Note& note : notes) {
    std::string text = Say(note.message);
    auto same = std::ranges::find(all, text, &Worded::text);
    if (same == all.end()) same = all.insert(same, {note.kind, std::move(text)});
    const std::string quoted = fmt::format("\"{}\"", note.cluster);
    if (!note.cluster.empty() && !Has(same->clusters, quoted)) same->clusters.push_back(quoted);
  }
  for (const auto& [kind, bare, clusters] : all) {
    const std::string text =
        clusters.empty() ? bare
                         : Say("report.in-clusters",
                               {{"count", clusters.size()}, {"names", Join(clusters, ", ")}, {"text", bare}});
    (kind == Note::Kind::kGap || kind == Note::Kind::kWarning ? warnings : assumptions).push_back(text);
    if (kind == Note::Kind::kChoice) choices.push_back(text);
    if (kind == Note::Kind::kGap) complete = false;
  }
  if (answer.unjudged) complete = false;
}

Json Outcome::ToJson() const {
  const Inputs& inputs = answer.fleet->inputs;
  Json::Object result = {{"apiVersion", "gpuplan/v1"},
                         {"kind", kind_},
                         {"at", inputs.clock ? Json(FormatTime(*inputs.clock)) : Json()},
                         {"sampleData", inputs.is_demo},
                         {"complete", complete},
                         {"warnings", Json::ArrayOf(warnings)},
                         {"assumptions", Json::ArrayOf(assumptions)},
                         {"findings", Json::ArrayOf(answer.findings, FindingJson)}};
  Append(result, answer.json());
  return result;
}

Document Outcome::ToDocument(bool brief, bool with_warnings) const {
  const Inputs& inputs = answer.fleet->inputs;
  Document document = answer.document(
      {.findings = answer.findings, .assumptions = assumptions.size(), .complete = complete, .brief = brief});
  std::vector<std::string> about;
  if (inputs.is_demo) about.push_back(Say("report.sample"));
  if (inputs.clock) about.push_back(Say("report.as-of", {{"time", *inputs.clock}}));
  if (!about.empty()) document.subtitle = fmt::format("({})", Join(about, ", "));
  if (with_warnings && !warnings.empty()) {
    document.sections.push_back(ListSection("report.warnings", warnings));
  }
  if (!brief && !assumptions.empty()) {
    document.sections.push_back(ListSection("report.assumptions", assumptions));
  }
  return document;
}

std::string Outcome::Render(OutputFormat format, const Terminal& terminal, bool details) const {
  if (answer.manifests && (format == OutputFormat::kTable || format == OutputFormat::kYaml))
    return answer.manifests();
  switch (format) {
    case OutputFormat::kTable:
      return RenderTerminal(ToDocument(!details, false), terminal);  // The warnings are on stderr beside it.
    case OutputFormat::kJson:
      return ToJsonText(ToJson()).append("\n");
    case OutputFormat::kYaml:
      return ToYamlText(ToJson());
    case OutputFormat::kMarkdown:
      return RenderMarkdown(ToDocument(false, true));
    case OutputFormat::kHtml:
      return RenderHtml(ToDocument(false, true));
    case OutputFormat::kCsv:
      break;
  }
  DataTable table = answer.table();
  if (answer.fleet->inputs.is_demo) {
    table.keys.emplace_back("note");
    for (Json::Array& row : table.rows) row.emplace_back(Say("report.sample"));
  }
  return RenderCsv(table);
}

Item FindingItem(const Finding& finding) {
  const WordedFinding worded = Word(finding);
  Span lead = SeverityCell(finding.severity);
  lead.text += ":";
  const std::string message =
      worded.message.starts_with(finding.subject) || Contains(worded.message, finding.subject + " ")
          ? worded.message
          : finding.subject + ": " + worded.message;
  return {{lead, message},
          {Say("report.evidence", {{"text", worded.evidence}}), Say("report.fix", {{"text", worded.fix}})}};
}

}  // namespace gpuplan
