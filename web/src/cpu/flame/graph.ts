// A flame graph in plain DOM, so that the page and the HTML report share it.

export interface Call {
  name: string;
  kind: string;
  /** Callers come before what they call. */
  depth: number;
  selfShare: number;
  totalShare: number;
  baseShare: number | null;
}

export const CONTROL_WORDS = [
  "all",
  "search",
  "matched",
  "reset",
  "hint",
  "profile",
  "diff",
  "before",
  "more",
  "less",
] as const;
export const KINDS = [
  "own",
  "library",
  "lock",
  "allocation",
  "serialization",
  "syscall",
  "gpu-wait",
] as const;

export interface FlameData {
  calls: Call[];
  /** By each of CONTROL_WORDS and KINDS. */
  words: Record<string, string>;
}

interface Frame extends Call {
  parent?: Frame;
  children: Frame[];
}

const ROW_PIXELS = 20;
const NARROWEST = 0.002;
const NARROWEST_LABEL = 0.02;

function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

function treeOf({ calls, words }: FlameData): Frame {
  const base = calls.reduce((sum, call) => sum + (call.depth === 0 ? (call.baseShare ?? 0) : 0), 0);
  const root: Frame = {
    ...{ name: words.all ?? "", kind: "library", depth: -1, selfShare: 0, totalShare: 1 },
    baseShare: calls.some((call) => call.baseShare !== null) ? base : null,
    children: [],
  };
  const path = [root];
  for (const call of calls) {
    const frame: Frame = { ...call, parent: path[call.depth], children: [] };
    frame.parent?.children.push(frame);
    path[call.depth + 1] = frame;
  }
  return root;
}

class FlameGraph {
  private readonly root: Frame;
  private focus: Frame;
  private isDiff: boolean;
  private readonly search = element("input");
  private readonly matched = element("span", "muted");
  private readonly views = element("span", "flame-views");
  private readonly reset = element("button");
  private readonly canvas = element("div", "flame-canvas");
  private readonly detail = element("p", "flame-detail muted");
  private readonly legend = element("p", "flame-legend");

  constructor(
    host: HTMLElement,
    private readonly data: FlameData,
  ) {
    this.root = this.focus = treeOf(data);
    this.isDiff = this.root.baseShare !== null;
    Object.assign(this.search, {
      type: "search",
      placeholder: this.word("search"),
      oninput: () => this.draw(),
    });
    this.search.setAttribute("aria-label", this.word("search"));
    this.matched.setAttribute("role", "status");
    Object.assign(this.reset, { textContent: this.word("reset"), onclick: () => this.zoom(this.root) });
    for (const view of this.isDiff ? ["profile", "diff"] : []) {
      this.views.appendChild(element("button", "", this.word(view))).onclick = () => {
        this.isDiff = view === "diff";
        this.focus = this.root;
        this.draw();
      };
    }
    this.canvas.onkeydown = (event) => this.move(event);
    this.detail.textContent = this.word("hint");
    const bar = element("div", "flame-bar");
    bar.append(this.search, this.views, this.reset, this.matched);
    const scroller = element("div", "flame-scroller");
    scroller.append(this.canvas);
    host.replaceChildren(bar, scroller, this.detail, this.legend);
    this.draw();
  }

  private word = (key: string) => this.data.words[key] ?? key;

  /** In a diff, both profiles give a frame its width, so that what is gone still shows. */
  private widthOf = (frame: Frame) => frame.totalShare + (this.isDiff ? (frame.baseShare ?? 0) : 0);

  private matches(frame: Frame): boolean {
    const text = this.search.value.trim().toLowerCase();
    return text !== "" && frame !== this.root && frame.name.toLowerCase().includes(text);
  }

  private matchedShare = (frame: Frame): number =>
    this.matches(frame)
      ? frame.totalShare
      : frame.children.reduce((sum, child) => sum + this.matchedShare(child), 0);

  private zoom(frame: Frame) {
    this.focus = frame;
    this.draw();
    this.canvas.querySelector<HTMLElement>('[tabindex="0"]')?.focus({ preventScroll: true });
  }

  /** The graph is one stop for Tab, and the arrows walk its frames. */
  private move(event: KeyboardEvent) {
    if (event.key === "Escape") return this.zoom(this.root);
    const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const frames = [...this.canvas.querySelectorAll("button")];
    frames[frames.findIndex((frame) => frame === event.target) + step]?.focus();
  }

  private addFrame(frame: Frame, left: number, width: number) {
    const button = this.canvas.appendChild(element("button", "", width < NARROWEST_LABEL ? "" : frame.name));
    button.setAttribute("aria-label", frame.name);
    const before = frame.baseShare === null ? "" : ` (${this.word("before")} ${percent(frame.baseShare)})`;
    button.title = `${frame.name}: ${percent(frame.totalShare)}${before}`;
    button.tabIndex = frame === this.focus ? 0 : -1;
    Object.assign(button.style, {
      left: `${100 * left}%`,
      width: `${100 * width}%`,
      top: `${(frame.depth + 1) * ROW_PIXELS}px`,
    });
    const change = (frame.totalShare - (frame.baseShare ?? 0)) / this.widthOf(frame);
    button.dataset.kind = this.isDiff ? (change > 0 ? "more" : "less") : frame.kind;
    if (this.isDiff) button.style.setProperty("--strength", `${8 + 47 * Math.abs(change)}%`);
    if (this.search.value.trim()) button.dataset.match = String(this.matches(frame));
    button.onclick = () => this.zoom(frame);
    button.onmouseenter = button.onfocus = () => (this.detail.textContent = button.title);
  }

  /** Returns the depth that it reached. */
  private addCalls(frame: Frame, left: number, scale: number): number {
    const width = this.widthOf(frame) * scale;
    if (width < NARROWEST) return 0;
    this.addFrame(frame, left, width);
    let deepest = frame.depth;
    for (const child of frame.children) {
      deepest = Math.max(deepest, this.addCalls(child, left, scale));
      left += this.widthOf(child) * scale;
    }
    return deepest;
  }

  private draw() {
    this.canvas.replaceChildren();
    const callers: Frame[] = [];
    for (let frame = this.focus.parent; frame; frame = frame.parent) callers.unshift(frame);
    for (const frame of callers) this.addFrame(frame, 0, 1);
    const deepest = this.addCalls(this.focus, 0, 1 / this.widthOf(this.focus));
    this.canvas.style.height = `${(deepest + 2) * ROW_PIXELS}px`;

    this.reset.disabled = this.focus === this.root;
    [...this.views.children].forEach((view, i) =>
      view.setAttribute("aria-pressed", String(this.isDiff === (i === 1))),
    );
    const share = percent(this.matchedShare(this.root));
    this.matched.textContent = this.search.value.trim() ? `${this.word("matched")} ${share}` : "";
    const kinds = KINDS.filter((kind) => this.data.calls.some((call) => call.kind === kind));
    const keys = (this.isDiff ? ["less", "more"] : kinds).map((kind) => {
      const key = element("span", "", this.word(kind));
      key.dataset.kind = kind;
      return key;
    });
    this.legend.replaceChildren(...keys);
  }
}

export function drawFlameGraph(host: HTMLElement, data: FlameData): void {
  new FlameGraph(host, data);
}
