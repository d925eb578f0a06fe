import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { server } from "../api/meta";
import { type MessageKey, t } from "../i18n";
import * as format from "../i18n/format";
import { useStore } from "../state/store";
import { hrefWith, listParam, navigate, type Params } from "../state/url";
import { STATES } from "./state";

/** A URL parameter that narrows or alters a result. Its name is also that of its "field." message. */
export type FilterName = FieldOf<MessageKey>;
type FieldOf<Key> = Key extends `field.${infer Name}` ? Name : never;
export type Filters = Partial<Record<FilterName, string[]>>;

const TYPES = ["FULL", "MIG", "TS", "MPS", "FRACTION", "GRID"];

export function filterValues(names: readonly FilterName[]): Filters {
  return Object.fromEntries(names.map((name) => [name, listParam(name)]));
}

export function withoutFilters(filters: Filters): Params {
  return Object.fromEntries(Object.keys(filters).map((name) => [name, null]));
}

function textOf(name: FilterName, value: string): string {
  const state = name === "state" && STATES.find((each) => each === value);
  return state ? t(`state.${state}`) : format.name(value);
}

interface Props {
  /** Those with a known set of values get a menu. Every value that is set gets a tag. */
  filters: Filters;
  hrefFor?: (changes: Params) => string;
  children?: ComponentChildren;
}

export function FilterBar({ filters, hrefFor = hrefWith, children }: Props) {
  const known = useStore(server).meta?.choices;
  const choices: Partial<Record<FilterName, readonly string[]>> = {
    cluster: known?.clusters ?? [],
    gpuModel: known?.models ?? [],
    state: STATES,
    type: TYPES,
    team: known?.teams ?? [],
    namespace: known?.namespaces ?? [],
  };
  const entries = Object.entries(filters) as [FilterName, string[]][];
  const bar = useRef<HTMLDivElement>(null);
  const change = (changes: Params) => navigate(hrefFor(changes));
  // The button that was pressed is about to go, and the keyboard should not go back to the top with it.
  const remove = (changes: Params) => {
    bar.current?.focus();
    change(changes);
  };
  return (
    <div ref={bar} class="filters" role="group" aria-label={t("filter.label")} tabIndex={-1}>
      <div class="row">
        {entries.map(([name, values]) => {
          const offered = choices[name];
          return (
            offered && <FilterMenu key={name} name={name} values={values} choices={offered} change={change} />
          );
        })}
        {children}
      </div>
      {entries.some(([, values]) => values.length > 0) && (
        <div class="row">
          {entries.flatMap(([name, values]) =>
            values.map((value) => (
              <Tag
                key={`${name}=${value}`}
                text={t("filter.tag", { field: t(`field.${name}`), value: textOf(name, value) })}
                onRemove={() => remove({ [name]: values.filter((other) => other !== value) })}
              />
            )),
          )}
          <button class="plain" onClick={() => remove(withoutFilters(filters))}>
            {t("filter.clear")}
          </button>
        </div>
      )}
    </div>
  );
}

interface MenuProps {
  name: FilterName;
  values: string[];
  choices: readonly string[];
  change: (changes: Params) => void;
}

function FilterMenu({ name, values, choices, change }: MenuProps) {
  const field = t(`field.${name}`);
  return (
    <select
      aria-label={field}
      class={values.length > 0 ? "active" : undefined}
      value={values.join(",")}
      onChange={(e) => change({ [name]: e.currentTarget.value })}
    >
      <option value="">{t("filter.all", { field })}</option>
      {values.length > 1 && (
        <option value={values.join(",")}>{t("filter.several", { field, count: values.length })}</option>
      )}
      {[...new Set([...choices, ...values])].map((choice) => (
        <option key={choice} value={choice}>
          {textOf(name, choice)}
        </option>
      ))}
    </select>
  );
}

function Tag({ text, onRemove }: { text: string; onRemove: () => void }) {
  return (
    <button class="tag" aria-label={t("filter.remove", { tag: text })} onClick={onRemove}>
      <span class="clip">{text}</span>
      <span aria-hidden="true">×</span>
    </button>
  );
}
