import { useState } from "preact/hooks";
import { useResource } from "../api/use-resource";
import { DropZone } from "../components/drop-zone";
import { Export } from "../components/export";
import { FilterBar, filterValues } from "../components/filter-bar";
import { Assumptions, Caveats, Findings } from "../components/findings";
import { Link } from "../components/link";
import { Loaded } from "../components/loaded";
import { Notice } from "../components/notice";
import { PageHead } from "../components/page-head";
import { WindowPicker } from "../components/window-picker";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { Store, useStore } from "../state/store";
import type { Upload } from "../state/uploads";
import { hrefWith, param, setParams } from "../state/url";
import { Flames } from "./flames";
import { FunctionTables } from "./functions";
import { Ranking } from "./ranking";
import type { Cpu } from "./types";

export const CPU_FILTERS = ["cluster", "namespace"] as const;
const FIRST_LIMIT = 8;
const uploads = new Store<Upload[]>([]);

function bodyOf(files: Upload[], base?: Upload): string | undefined {
  if (files.length === 0) return undefined;
  const profiles = files.filter((file) => file !== base);
  return JSON.stringify({
    profile: profiles.map((file) => file.content),
    profileName: profiles.map((file) => file.name),
    base: base?.content,
  });
}

export function CpuPage() {
  const files = useStore(uploads);
  const [limit, setLimit] = useState(FIRST_LIMIT);
  const base = files.length > 1 ? files.find((file) => file.name === param("base")) : undefined;
  const filters = filterValues(CPU_FILTERS);
  const params = {
    workload: param("workload"),
    vcpuRate: param("vcpuRate"),
    ...(files.length > 0
      ? { sampleRate: param("sampleRate"), duration: param("duration") }
      : { ...filters, window: param("window") }),
  };
  const body = bodyOf(files, base);
  const resource = useResource<Cpu>("cpu", { ...params, limit }, body);
  return (
    <>
      <PageHead title={t("cpu.title")} description={t("cpu.description")}>
        <Export command="cpu" params={params} body={body} />
      </PageHead>
      <DropZone
        uploads={uploads}
        label={t("cpu.choose")}
        hint={t("cpu.dropHint")}
        tooLarge={t("cpu.tooLargeRemedy")}
        onAdd={() => setParams({ workload: "" })}
      />
      {files.length > 0 ? (
        <FileSettings files={files} base={base} />
      ) : (
        <FilterBar filters={filters}>
          <span class="spacer" />
          <WindowPicker
            choices={["1h", "6h", "24h"]}
            value={param("window") || "1h"}
            onChoose={(window) => setParams({ window })}
          />
        </FilterBar>
      )}
      {params.workload && (
        <p>
          <Link href={hrefWith({ workload: "", cluster: "", namespace: "" })}>{t("cpu.allWorkloads")}</Link>
        </p>
      )}
      <Loaded resource={resource}>
        {(cpu) => (
          <>
            <Caveats result={cpu} />
            {!cpu.unjudged && <Report cpu={cpu} onMore={() => setLimit(4 * limit)} />}
            <Assumptions result={cpu} />
          </>
        )}
      </Loaded>
    </>
  );
}

function FileSettings({ files, base }: { files: Upload[]; base?: Upload }) {
  const field = (name: string, label: string, example: string) => (
    <label class="row">
      {label}
      <input
        key={param(name)}
        size={7}
        placeholder={example}
        defaultValue={param(name)}
        onChange={(e) => setParams({ [name]: e.currentTarget.value.trim() })}
      />
    </label>
  );
  return (
    <p class="row small">
      {files.length > 1 && (
        <label class="row">
          {t("cpu.baseline")}
          <select
            value={base?.name ?? ""}
            onChange={(e) => setParams({ base: e.currentTarget.value, workload: "" })}
          >
            <option value="">{t("none")}</option>
            {files.map(({ name }) => (
              <option key={name} value={name}>
                {format.name(name)}
              </option>
            ))}
          </select>
        </label>
      )}
      {field("sampleRate", t("cpu.sampleRate"), "100")}
      {field("duration", t("cpu.duration"), "30s")}
      {field("vcpuRate", t("cpu.vcpuRate"), "0.04")}
    </p>
  );
}

function Report({ cpu, onMore }: { cpu: Cpu; onMore: () => void }) {
  return (
    <>
      <div class="conclusion" data-tone="watch">
        <p>
          <strong>{format.name(cpu.summary)}</strong> {cpu.base?.summary} {cpu.analyzed?.caveats.join(" ")}
        </p>
      </div>
      <Ranking cpu={cpu} onMore={onMore} />
      {cpu.analyzed?.inputs.length === 0 && (
        <Notice tone="empty" message={t("cpu.noProfile")} remedy={t("cpu.noProfileRemedy")} />
      )}
      {cpu.callTree.length > 0 && (
        <section>
          <h2>{t("cpu.where", { name: format.name(cpu.analyzed?.name ?? null) })}</h2>
          <Flames calls={cpu.callTree} />
        </section>
      )}
      {cpu.findings.length > 0 && (
        <section>
          <h2>{t("result.findings")}</h2>
          <Findings result={cpu} onMore={onMore} />
        </section>
      )}
      <FunctionTables cpu={cpu} />
    </>
  );
}
