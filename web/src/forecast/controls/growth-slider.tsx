import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../../i18n";
import { useDraft } from "../../state/use-draft";
import { changeScenario, growthPercent } from "../route";

const SLIDER_PERCENT = 200;

export function GrowthSlider() {
  const [percent, setPercent] = useDraft(growthPercent(), (value) => changeScenario({ growth: `${value}%` }));
  // Not a controlled field: that would undo the moment when it is empty between two numbers.
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current && field.current.value !== percent) field.current.value = percent;
  }, [percent]);
  return (
    <div class="growth">
      <input
        type="range"
        aria-label={t("forecast.growth")}
        min={0}
        max={Math.max(SLIDER_PERCENT, Number(growthPercent()) || 0)}
        step={1}
        value={percent}
        aria-valuetext={`+${percent}%`}
        onInput={(event) => setPercent(event.currentTarget.value)}
      />
      <span>
        +
        <input
          ref={field}
          type="number"
          min={0}
          step="any"
          required
          aria-label={t("forecast.growthPercent")}
          onInput={({ currentTarget: { validity, value } }) => validity.valid && setPercent(value)}
        />
        %
      </span>
    </div>
  );
}
