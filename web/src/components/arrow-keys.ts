const DIRECTIONS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** For a container's keydown: moves the focus to the nearest `[data-arrows]` element in that direction. */
export function moveFocusByArrow(event: KeyboardEvent): void {
  const direction = DIRECTIONS[event.key];
  const { target, currentTarget: container } = event;
  if (!direction || event.altKey || event.metaKey) return;
  if (!(container instanceof HTMLElement && target instanceof HTMLElement && "arrows" in target.dataset))
    return;

  const [dx, dy] = direction;
  const from = target.getBoundingClientRect();
  let nearest: HTMLElement | undefined;
  let least = Infinity;
  for (const candidate of container.querySelectorAll<HTMLElement>("[data-arrows]")) {
    const to = candidate.getBoundingClientRect();
    const [x, y] = [to.left - from.left, to.top - from.top];
    const ahead = x * dx + y * dy;
    const aside = Math.abs(x * dy + y * dx);
    // Left and right stay on their line; up and down prefer their column.
    if (ahead < 1 || (dx !== 0 && aside > from.height / 2)) continue;
    const distance = ahead + aside / 4;
    if (distance < least) [nearest, least] = [candidate, distance];
  }
  if (!nearest) return;
  event.preventDefault();
  nearest.focus({ preventScroll: true });
  nearest.scrollIntoView({ block: "nearest", inline: "nearest" });
}
