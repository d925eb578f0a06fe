import type { ComponentChildren } from "preact";

export function PageHead(props: { title: string; description: string; children?: ComponentChildren }) {
  return (
    <div class="page-head">
      <h1>{props.title}</h1>
      <p class="muted">{props.description}</p>
      {props.children}
    </div>
  );
}
