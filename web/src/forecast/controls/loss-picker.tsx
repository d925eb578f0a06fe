import { useRef, useState } from "preact/hooks";
import { server } from "../../api/meta";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { useStore } from "../../state/store";
import { listParam } from "../../state/url";
import { changeScenario } from "../route";
import { labelled } from "../words";

const TYPED_KINDS = ["zone", "node"] as const;

/** A cluster is chosen from the menu. The server lists no zones or nodes, so those are typed. */
export function LossPicker() {
  const clusters = useStore(server).meta?.choices.clusters ?? [];
  const [kind, setKind] = useState<(typeof TYPED_KINDS)[number]>();
  const menu = useRef<HTMLSelectElement>(null);
  const field = t("field.without");
  const lost = listParam("without").join(",");
  const losses = [...new Set([...clusters.map((name) => `cluster=${name}`), lost])].filter(Boolean);

  const choose = (value: string) => {
    const typed = TYPED_KINDS.find((each) => each === value);
    setKind(typed);
    if (!typed) changeScenario({ without: value });
  };
  // The field goes once the menu shows the name, and hands the focus back to it.
  const enter = (name: string) => {
    menu.current?.focus();
    choose(name && `${kind}=${name}`);
  };
  return (
    <>
      <select
        ref={menu}
        aria-label={field}
        class={lost ? "active" : undefined}
        value={kind ?? lost}
        onChange={(event) => choose(event.currentTarget.value)}
      >
        <option value="">{labelled(field, t("none"))}</option>
        {losses.map((loss) => (
          <option key={loss} value={loss}>
            {labelled(field, format.name(loss.replace(/^cluster=/, "")))}
          </option>
        ))}
        {TYPED_KINDS.map((each) => (
          <option key={each} value={each}>
            {labelled(field, t(`loss.${each}`))}
          </option>
        ))}
      </select>
      {kind && (
        <input
          key={kind}
          aria-label={t("loss.name")}
          placeholder={t("loss.name")}
          onKeyUp={(event) => event.key === "Enter" && enter(event.currentTarget.value.trim())}
        />
      )}
    </>
  );
}
