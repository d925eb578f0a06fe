import type { TargetedPointerEvent } from "preact";
import { t } from "../../i18n";
import { savedStore } from "../../state/saved";
import { useStore } from "../../state/store";

const [LEAST, USUAL, MOST] = [200, 340, 640];
const KEY_STEP = 20;
const savedWidth = savedStore("treeWidth");

const clamp = (width: number) => Math.round(Math.min(MOST, Math.max(LEAST, width)));
const resize = (width: number) => savedWidth.set(String(clamp(width)));

export function useTreeWidth(): number {
  return clamp(Number(useStore(savedWidth)) || USUAL);
}

export function Splitter() {
  const width = useTreeWidth();
  const drag = ({ currentTarget: handle, pointerId, clientX }: TargetedPointerEvent<HTMLElement>) => {
    if (!handle.hasPointerCapture(pointerId) || !handle.parentElement) return;
    resize(clientX - handle.parentElement.getBoundingClientRect().left);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const next = { ArrowLeft: width - KEY_STEP, ArrowRight: width + KEY_STEP, Home: LEAST, End: MOST }[
      event.key
    ];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    resize(next);
  };
  return (
    <div
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label={t("explorer.resize")}
      aria-orientation="vertical"
      aria-valuemin={LEAST}
      aria-valuemax={MOST}
      aria-valuenow={width}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={drag}
      onDblClick={() => resize(USUAL)}
      onKeyDown={onKeyDown}
    />
  );
}
