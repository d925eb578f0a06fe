import "./detail.css";

import { useResource } from "../../api/use-resource";
import { Link } from "../../components/link";
import { Loaded } from "../../components/loaded";
import { SideDialog } from "../../components/side-dialog";
import { StateLabel } from "../../components/state";
import { t } from "../../i18n";
import { navigate } from "../../state/url";
import { gpuTitle } from "../names";
import { drawerHref, explorerHref, gpuQuery } from "../route";
import type { Gpu, Inventory } from "../types";
import { GpuOverview } from "./gpu-overview";
import { Health } from "./health";
import { History } from "./history";
import { Holders } from "./holders";
import { NotOneGpu, onlyGpu } from "./missing";

const FINDINGS_SHOWN = 20;
const close = () => navigate(drawerHref(null));

export function Drawer({ id }: { id: string }) {
  const resource = useResource<Inventory>("inventory", { ...gpuQuery(id), limit: FINDINGS_SHOWN });
  const gpu = resource.data && onlyGpu(resource.data);

  return (
    <SideDialog
      title={gpu ? gpuTitle(gpu) : t("detail.label")}
      label={gpu && <StateLabel state={gpu.state} />}
      onClose={close}
    >
      <Loaded resource={resource}>
        {(inventory) =>
          gpu ? (
            <Sections gpu={gpu} inventory={inventory} />
          ) : (
            <NotOneGpu id={id} inventory={inventory} hrefFor={drawerHref} />
          )
        }
      </Loaded>
    </SideDialog>
  );
}

function Sections({ gpu, inventory }: { gpu: Gpu; inventory: Inventory }) {
  const sick = inventory.findings.length > 0;
  const health = (
    <>
      <h3>{t("detail.health")}</h3>
      <Health inventory={inventory} />
    </>
  );
  return (
    <>
      <GpuOverview gpu={gpu} />
      {sick && health}
      <h3>{t("detail.holders")}</h3>
      <Holders gpus={[gpu]} />
      <h3>{t("detail.history")}</h3>
      <History query={{ gpu: gpu.id }} />
      {!sick && health}
      <p>
        <Link href={explorerHref({ gpu: gpu.id })}>{t("explorer.show")}</Link>
      </p>
    </>
  );
}
