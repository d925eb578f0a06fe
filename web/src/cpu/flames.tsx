import "./flame/flame.css";

import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { type Call, CONTROL_WORDS, drawFlameGraph, KINDS } from "./flame/graph";

export function Flames({ calls }: { calls: Call[] }) {
  const host = useRef<HTMLDivElement>(null);
  const words = Object.fromEntries([...CONTROL_WORDS, ...KINDS].map((word) => [word, t(`flame.${word}`)]));
  // As text, so that a refresh that changes nothing keeps the zoom and the search.
  const data = JSON.stringify({
    calls: calls.map((call) => ({ ...call, name: format.name(call.name) })),
    words,
  });
  useLayoutEffect(() => {
    if (host.current) drawFlameGraph(host.current, JSON.parse(data));
  }, [data]);
  return <div ref={host} class="flame" role="group" aria-label={t("cpu.flameGraph")} />;
}
