import { Mark, type State, STATES } from "../components/state";
import { t } from "../i18n";
import * as format from "../i18n/format";

/** How many are in each state, leaving out the states that none is in. */
export function StateCounts({ counts }: { counts: Record<State, number> }) {
  return (
    <span class="state-counts">
      {STATES.filter((state) => counts[state] > 0).map((state) => (
        <span key={state} class="marked" title={t(`state.${state}`)}>
          <Mark of={state} />
          <span class="unseen">{t(`state.${state}`)}</span>
          {format.number(counts[state])}
        </span>
      ))}
    </span>
  );
}
