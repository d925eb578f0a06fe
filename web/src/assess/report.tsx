import { Findings } from "../components/findings";
import { Kpi } from "../components/kpi";
import { Segmented } from "../components/segmented";
import { Table } from "../components/table";
import { useFirst } from "../components/use-first";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { param, setParams } from "../state/url";
import { Path } from "./path";
import type { Assessment, Statement } from "./types";

export const INTENTS = ["training", "inference"] as const;
const HEADLINES = ["provider", "kubernetes", "nodes", "gpu-model", "gpus"];
const FIRST_FLAGS = 5;

export function Report({ assessment }: { assessment: Assessment }) {
  const { source, summary, insights, system, lacking } = assessment;
  return (
    <>
      <ul class="kpis compact">
        {summary
          .filter(({ id }) => HEADLINES.includes(id))
          .map(({ id, label, value }) => (
            <Kpi key={id} label={label} value={format.name(value ?? t("unknown"))} />
          ))}
      </ul>
      <Flags assessment={assessment} />
      <div class="columns">
        <section>
          <h2>{t("assess.identity")}</h2>
          <Statements label={t("assess.identity")} statements={summary} />
          {source.fromSnapshot && (
            <p class="muted small">
              {t("assess.taken", {
                time: format.time(source.capturedAt),
                version: format.name(source.aicrVersion ?? t("unknown")),
              })}
            </p>
          )}
        </section>
        <div>
          <Recipe command={assessment.recipeCommand} />
          {lacking.length > 0 && (
            <section>
              <h2>{t(source.fromSnapshot ? "assess.notRecorded" : "assess.snapshotWouldAdd")}</h2>
              <ul class="sentences">
                {lacking.map(({ path, description }) => (
                  <li key={path}>
                    <code>{path}</code> <span class="muted">{description}</span>
                  </li>
                ))}
              </ul>
            </section>
          )}
        </div>
      </div>
      <h2>{t("assess.insights")}</h2>
      <div class="flow">
        {insights.map(({ id, title, statements }, i) => (
          <section key={id}>
            <h3>
              {i + 1}. {title}
            </h3>
            <Statements label={title} statements={statements} />
          </section>
        ))}
      </div>
      <h2>{t("assess.software")}</h2>
      <div class="flow">
        <section>
          <h3>{t("assess.images")}</h3>
          <Images assessment={assessment} />
        </section>
        <section>
          <h3>{t("assess.system")}</h3>
          <Statements label={t("assess.system")} statements={system} />
        </section>
      </div>
    </>
  );
}

function Flags({ assessment }: { assessment: Assessment }) {
  const { shown, more } = useFirst(assessment.findings, FIRST_FLAGS);
  return (
    <section class="flags">
      <h2>{t("assess.flags")}</h2>
      {shown.length === 0 && <p class="muted">{t("assess.noFlags")}</p>}
      <Findings result={{ ...assessment, findings: shown }} />
      {more}
    </section>
  );
}

function Statements({ label, statements }: { label: string; statements: Statement[] }) {
  return (
    <Table
      label={label}
      rows={statements}
      columns={[
        { title: t("assess.item"), class: "item", cell: (row) => row.label },
        {
          title: t("assess.value"),
          class: "value",
          cell: ({ value }) =>
            value === null ? <span class="muted">{t("unknown")}</span> : format.name(value),
        },
        { title: t("assess.scope"), class: "scope muted", cell: (row) => t(`scope.${row.scope}`) },
        { title: t("assess.path"), class: "path muted", cell: (row) => <Path path={row.path} /> },
      ]}
    />
  );
}

function Images({ assessment: { images, lacking } }: { assessment: Assessment }) {
  if (images.length === 0) {
    return <p class="muted">{t(lacking.some(({ path }) => path === "K8s.image") ? "unknown" : "none")}</p>;
  }
  const statements = images.map(({ component, tag, path }): Statement => ({
    id: path,
    label: component,
    value: tag,
    scope: "cluster",
    path,
  }));
  return <Statements label={t("assess.images")} statements={statements} />;
}

function Recipe({ command }: { command: string }) {
  return (
    <section>
      <h2>{t("assess.recipe")}</h2>
      <div class="row">
        <span class="muted small">{t("assess.intent")}</span>
        <Segmented
          label={t("assess.intent")}
          choices={INTENTS}
          value={param("intent")}
          textOf={(intent) => t(`intent.${intent}`)}
          onChoose={(intent) => setParams({ intent: intent === param("intent") ? null : intent })}
        />
      </div>
      <pre class="recipe">{command}</pre>
    </section>
  );
}
