import { totalOf } from "../../api/result";
import { Link } from "../../components/link";
import { Notice } from "../../components/notice";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { gpuTitle } from "../names";
import type { Gpu, Inventory } from "../types";

export function onlyGpu(inventory: Inventory): Gpu | undefined {
  return inventory.gpus.length === 1 ? inventory.gpus[0] : undefined;
}

export function Missing({ name }: { name: string }) {
  return (
    <Notice
      tone="empty"
      message={t("detail.missing", { name: format.name(name) })}
      remedy={t("detail.missingRemedy")}
    />
  );
}

/** A link named no GPU, or several: two clusters may each have a node of that name. */
export function NotOneGpu(props: { id: string; inventory: Inventory; hrefFor: (id: string) => string }) {
  const count = totalOf(props.inventory, "gpus");
  if (count === 0) return <Missing name={props.id} />;
  return (
    <Notice tone="empty" message={t("detail.ambiguous", { count, name: format.name(props.id) })}>
      {props.inventory.gpus.map((gpu) => (
        <Link key={gpu.id} href={props.hrefFor(gpu.id)}>
          {format.name(gpu.cluster)} · {gpuTitle(gpu)}
        </Link>
      ))}
    </Notice>
  );
}
