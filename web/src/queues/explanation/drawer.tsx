import { useResource } from "../../api/use-resource";
import { Export } from "../../components/export";
import { Assumptions, Caveats } from "../../components/findings";
import { Loaded } from "../../components/loaded";
import { Notice } from "../../components/notice";
import { Sentence } from "../../components/sentence";
import { SideDialog } from "../../components/side-dialog";
import { t } from "../../i18n";
import { navigate } from "../../state/url";
import { type JobAddress, jobHref, openJob } from "../route";
import { BlockerLabel, jobText, toneOf } from "../words";
import { JobFacts } from "./facts";
import { ClusterSays, SimulationSays } from "./reasons";
import { Remedies } from "./remedies";
import { Ahead, InTheWay } from "./rivals";
import type { Explanation } from "./types";

const close = () => navigate(jobHref(null));

export function ExplanationDrawer() {
  const job = openJob();
  return (
    <SideDialog title={job ? jobText(job) : t("detail.label")} onClose={close}>
      {job ? (
        <Explained job={job} />
      ) : (
        <Notice tone="bad" message={t("explain.badLink")} remedy={t("explain.badLinkRemedy")} />
      )}
    </SideDialog>
  );
}

function Explained({ job }: { job: JobAddress }) {
  const params = { ...job };
  const resource = useResource<Explanation>("explain", params);
  return (
    <Loaded resource={resource}>
      {(explanation) => (
        <div class="explanation">
          <div class="conclusion" data-state={toneOf(explanation.blocker)}>
            <BlockerLabel blocker={explanation.blocker} />
            <p>
              <Sentence text={explanation.summary} />
            </p>
          </div>
          <Caveats result={explanation} />
          <JobFacts explanation={explanation} />
          <Remedies explanation={explanation} />
          <ClusterSays explanation={explanation} />
          <SimulationSays explanation={explanation} />
          <Ahead explanation={explanation} />
          <InTheWay explanation={explanation} />
          <Assumptions result={explanation} />
          <Export command="explain" params={params} />
        </div>
      )}
    </Loaded>
  );
}
