import "./assess.css";

import { server } from "../api/meta";
import { useResource } from "../api/use-resource";
import { DropZone } from "../components/drop-zone";
import { Export } from "../components/export";
import { Assumptions, Caveats } from "../components/findings";
import { flagParam } from "../components/flag-checkbox";
import { Loaded } from "../components/loaded";
import { Notice } from "../components/notice";
import { PageHead } from "../components/page-head";
import { Tabs } from "../components/tabs";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { useStore } from "../state/store";
import type { Upload } from "../state/uploads";
import { choiceParam, listParam, param, type Params, setParams } from "../state/url";
import { Differences } from "./differences";
import { NodeMap } from "./map";
import { INTENTS, Report } from "./report";
import type { Assessment, Diff } from "./types";
import { bodyOf, uploads } from "./uploads";

export const ASSESS_FILTERS = ["cluster"] as const;
const TABS = ["report", "map", "differences"] as const;

interface Question {
  params: Params;
  body?: string;
}

/** What can be looked at: the dropped files or, with none, the server's clusters. */
function subjectsOf(files: Upload[], clusters: string[]) {
  const key = files.length > 0 ? "file" : "cluster";
  const names = files.length > 0 ? files.map((file) => file.name) : clusters;
  const wanted = key === "file" ? param(key) : listParam(key)[0];
  return { key, names, chosen: names.find((name) => name === wanted) ?? names[0] };
}

export function AssessPage() {
  const files = useStore(uploads);
  const { meta, error } = useStore(server);
  const { key, names, chosen } = subjectsOf(files, meta?.choices.clusters ?? []);
  const tab = choiceParam("tab", TABS) ?? "report";
  const compares = tab === "differences";
  const question: Question = compares
    ? { params: { counters: flagParam("counters") }, body: bodyOf(files) }
    : {
        params: { cluster: key === "cluster" && chosen, intent: choiceParam("intent", INTENTS) },
        body: bodyOf(files.filter((file) => file.name === chosen)),
      };
  // Which cluster to ask about is known only once the server has named them.
  const canAsk = files.length > 0 || meta || error;
  return (
    <>
      <PageHead title={t("assess.title")} description={t("assess.description")}>
        <Export command={compares ? "diff" : "assess"} {...question} />
      </PageHead>
      <DropZone
        uploads={uploads}
        label={t("assess.choose")}
        hint={t(files.length === 0 ? "assess.dropHint" : "assess.dropMore")}
        tooLarge={t("upload.tooLargeRemedy")}
      />
      <div class="assess">
        <Tabs
          label={t("assess.views")}
          tabs={TABS}
          current={tab}
          textOf={(each) => t(`assessTab.${each}`)}
          onChoose={(each) => setParams({ tab: each })}
        >
          {!compares && names.length > 1 && (
            <label class="row subject">
              {t(key === "file" ? "assess.snapshot" : "field.cluster")}
              <select value={chosen} onChange={(e) => setParams({ [key]: e.currentTarget.value })}>
                {names.map((name) => (
                  <option key={name} value={name}>
                    {format.name(name)}
                  </option>
                ))}
              </select>
            </label>
          )}
          {compares && files.length === 1 && <OnlyOne />}
          {compares && files.length !== 1 && <Compared {...question} />}
          {!compares && canAsk && <Assessed {...question} asMap={tab === "map"} />}
        </Tabs>
      </div>
    </>
  );
}

function OnlyOne() {
  return <Notice tone="empty" message={t("diff.onlyOne")} remedy={t("diff.onlyOneRemedy")} />;
}

function Assessed({ params, body, asMap }: Question & { asMap: boolean }) {
  return (
    <Loaded resource={useResource<Assessment>("assess", params, body)}>
      {(assessment) => (
        <>
          <Caveats result={assessment} />
          {asMap ? <NodeMap assessment={assessment} /> : <Report assessment={assessment} />}
          <Assumptions result={assessment} />
        </>
      )}
    </Loaded>
  );
}

function Compared({ params, body }: Question) {
  return (
    <Loaded resource={useResource<Diff>("diff", params, body)}>
      {(diff) =>
        diff.unjudged ? (
          <OnlyOne />
        ) : (
          <>
            <Caveats result={diff} />
            <Differences diff={diff} />
            <Assumptions result={diff} />
          </>
        )
      }
    </Loaded>
  );
}
