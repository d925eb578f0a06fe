import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import type { RefObject } from "preact";
import { useCallback, useLayoutEffect, useState } from "preact/hooks";

interface Options {
  count: number;
  /** In pixels. Rows are laid out again when this function changes, so keep it stable. */
  heightOf: (index: number) => number;
  overscan: number;
}

/** Says which rows of a long list are in view, so that only those are drawn. */
export function useVirtualRows(scroller: RefObject<HTMLElement>, { count, heightOf, overscan }: Options) {
  const [, setDraws] = useState(0);
  // The virtualizer forgets its layout when the key function changes.
  // eslint-disable-next-line react-hooks/exhaustive-deps
  const getItemKey = useCallback((index: number) => index, [heightOf]);
  const options = {
    count,
    overscan,
    getItemKey,
    estimateSize: heightOf,
    getScrollElement: () => scroller.current,
    scrollToFn: elementScroll,
    observeElementRect,
    observeElementOffset,
    onChange: () => setDraws((draws) => draws + 1),
  };
  const [virtualizer] = useState(() => new Virtualizer<HTMLElement, HTMLElement>(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), [virtualizer]);
  useLayoutEffect(() => virtualizer._willUpdate());
  return virtualizer;
}
