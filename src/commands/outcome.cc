#include "commands/outcome.h"

#include "commands/schema.h"

namespace gpuplan {
namespace {

Json FindingJson(const Finding& finding) {
  const WordedFinding worded = Word(finding);
  Json::Object json = {{"rule", finding.rule},        {"severity", NameOf(finding.severity)},
                       {"subject", finding.subject},  {"message", worded.message},
                       {"evidence", worded.evidence}, {"fix", worded.fix}};
  if (!finding.team.empty()) {
    Append(json, {{"team", finding.team}, {"contact", Json::OrNull(finding.contact)}});
  }
  return json;
}

Section ListSection(std::string_view title, const std::vector<std::string>& texts) {
  ItemList list;
  for (const std::string& text : texts) list.items.push_back({.text = {.body = text}});
  return {Say(title), {std::move(list)}};
}

// Without this, a cluster that has no GPUs would be told to look for their metrics.
void SayIfNoGpus(Answer& answer) {
  const std::vector<ClusterView>& clusters = answer.fleet->clusters;
  const auto has_none = [](const ClusterView& view) {
    return view.inputs.objects.Listed("Node") && view.cluster.gpus.empty();
  };
  if (clusters.empty() || !answer.fleet->unread.empty() || !std::ranges::all_of(clusters, has_none)) return;
  const bool has_nodes =
      std::ranges::any_of(clusters, [](const auto& view) { return !view.inputs.objects.nodes.empty(); });
  const char* cause = has_nodes ? "fleet.no-gpus" : "fleet.no-nodes";
  const char* remedy = has_nodes ? "fleet.no-gpus-remedy" : "fleet.no-nodes-remedy";
  // A store may know of GPUs that are gone, so there the command's own reason stands.
  const bool has_store =
      std::ranges::any_of(clusters, [](const auto& view) { return !view.inputs.access.stores.empty(); });
  if (answer.unjudged && !has_store) {
    answer.unjudged = Unjudged{{cause}, {remedy}};
  } else {
    answer.notes.push_back(
        {Note::Kind::kWarning, "", {"note.error", {{"cause", Term{cause}}, {"remedy", Term{remedy}}}}});
  }
}

}  // namespace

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

bool IsMuted(const Finding& finding, const std::vector<Mute>& muted) {
  return std::ranges::any_of(muted, [&](const Mute& mute) {
    return mute.rule == finding.rule && (mute.subject.empty() || mute.subject == finding.subject);
  });
}

Result<Outcome> Outcome::Of(const Command& command, const Request& request) {
  const std::vector<Mute>& muted = request.settings.muted;
  RETURN_IF_ERROR(CheckMutes(muted));
  Outcome outcome;
  outcome.command_ = &command;
  ASSIGN_OR_RETURN(outcome.answer, command.run(request));
  std::erase_if(outcome.answer.findings, [&](const Finding& finding) { return IsMuted(finding, muted); });
  if (command.is_about_gpus) SayIfNoGpus(outcome.answer);
  const Fleet& fleet = *outcome.answer.fleet;
  if (fleet.is_demo) outcome.notes_.push_back({Note::Kind::kAssumption, "", {"note.demo"}});
  Append(outcome.notes_, fleet.notes);
  Append(outcome.notes_, outcome.answer.notes);
  outcome.complete =
      !outcome.answer.unjudged && std::ranges::count(outcome.notes_, Note::Kind::kGap, &Note::kind) == 0;
  return outcome;
}

// A note that holds for several clusters is given once.
WordedNotes Outcome::WordNotes() const {
  struct Worded {
    Note::Kind kind;
    std::string text;
    std::vector<std::string> clusters;
  };
  std::vector<Worded> all;
  for (const Note& note : notes_) {
    std::string text = Say(note.message);
    auto same = std::ranges::find(all, text, &Worded::text);
    if (same == all.end()) same = all.insert(same, {note.kind, std::move(text)});
    const std::string quoted = fmt::format("\"{}\"", note.cluster);
    if (!note.cluster.empty() && !Has(same->clusters, quoted)) same->clusters.push_back(quoted);
  }
  WordedNotes worded;
  for (const auto& [kind, bare, clusters] : all) {
    const std::string text =
        clusters.empty() ? bare
                         : Say("report.in-clusters",
                               {{"count", clusters.size()}, {"names", Join(clusters, ", ")}, {"text", bare}});
    (kind == Note::Kind::kGap || kind == Note::Kind::kWarning ? worded.warnings : worded.assumptions)
        .push_back(text);
    if (kind == Note::Kind::kChoice) worded.choices.push_back(text);
  }
  return worded;
}

Json Outcome::ToJson(const std::optional<Page>& page) const {
  const Fleet& fleet = *answer.fleet;
  const WordedNotes notes = WordNotes();
  Json::Object result = {{"apiVersion", "gpuplan/v1"},
                         {"kind", command_->kind},
                         {"at", fleet.clock ? Json(FormatTime(*fleet.clock)) : Json()},
                         {"sampleData", fleet.is_demo},
                         {"stale", fleet.is_stale},
                         {"complete", complete},
                         {"warnings", Json::ArrayOf(notes.warnings)},
                         {"assumptions", Json::ArrayOf(notes.assumptions)},
                         {"findings", Json::LazyArrayOf(answer.findings, FindingJson)}};
  if (const std::optional<Unjudged>& why = answer.unjudged) {
    result.emplace_back("unjudged", Json::Object{{"message", Say(why->cause)}, {"remedy", Say(why->remedy)}});
  }
  Append(result, answer.json());
  if (page) CutToPage(*command_, *page, result);
  return result;
}

Json ResultSchema(const Command& command) {
  const Json outlined = SchemaFromOutline(R"({
    apiVersion kind: string, at: string?, sampleData stale complete: boolean, warnings assumptions: [string],
    findings: [{rule severity subject message evidence fix: string, team?: string, contact?: string?}],
    unjudged?: {message remedy: string}, cutShort?: [string],
    page?: {list: string, offset: integer, limit: integer?, totals: counts},)" +
                                          command.outline + "}");
  Json::Object schema = {{"title", command.kind}};
  Append(schema, *outlined.If<Json::Object>());
  return schema;
}

Document Outcome::ToDocument(bool brief, bool with_warnings) const {
  const Fleet& fleet = *answer.fleet;
  const WordedNotes notes = WordNotes();
  Document document = answer.document({.findings = answer.findings,
                                       .assumptions = notes.assumptions.size(),
                                       .complete = complete,
                                       .brief = brief});
  std::vector<std::string> about;
  if (fleet.is_demo) about.push_back(Say("report.sample"));
  if (fleet.clock) about.push_back(Say("report.as-of", {{"time", *fleet.clock}}));
  if (!about.empty()) document.subtitle = fmt::format("({})", Join(about, ", "));
  if (with_warnings && !notes.warnings.empty()) {
    document.sections.push_back(ListSection("report.warnings", notes.warnings));
  }
  if (!brief && !notes.assumptions.empty()) {
    document.sections.push_back(ListSection("report.assumptions", notes.assumptions));
  }
  return document;
}

std::string Outcome::Render(const Presentation& presentation) const {
  const OutputFormat format = presentation.format;
  const bool is_data =
      format == OutputFormat::kJson || format == OutputFormat::kYaml || format == OutputFormat::kCsv;
  const LanguageScope scope(is_data && !presentation.translated_json ? Language::kEnglish
                                                                     : presentation.language);
  if (answer.manifests && (format == OutputFormat::kTable || format == OutputFormat::kYaml)) {
    return answer.manifests();
  }
  switch (format) {
    case OutputFormat::kTable:  // The warnings are on stderr beside it.
      return RenderTerminal(ToDocument(!presentation.details, false), presentation.terminal);
    case OutputFormat::kJson:
      return ToJsonText(ToJson(presentation.page), presentation.compact ? 0 : 2).append("\n");
    case OutputFormat::kYaml:
      return ToYamlText(ToJson(presentation.page));
    case OutputFormat::kMarkdown:
      return RenderMarkdown(ToDocument(false, true));
    case OutputFormat::kHtml:
      return RenderHtml(ToDocument(false, true));
    case OutputFormat::kCsv:
      break;
  }
  DataTable table = answer.table();
  if (answer.fleet->is_demo) {
    table.keys.emplace_back("note");
    for (Json::Array& row : table.rows) row.emplace_back(Say("report.sample"));
  }
  return RenderCsv(table);
}

std::string AsYamlComment(Document document, bool is_demo) {
  if (is_demo) document.subtitle = fmt::format("({})", Say("report.sample"));
  const std::string report = RenderTerminal(document, {});
  std::string text;
  for (const std::string_view line : Split(Trim(report), '\n')) {
    text += line.empty() ? "#\n" : fmt::format("# {}\n", line);
  }
  return text;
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
