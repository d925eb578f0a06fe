import type { ComponentChildren } from "preact";
import { Link } from "./link";

interface Props {
  label: ComponentChildren;
  value: string;
  href?: string;
  current?: boolean;
  hint?: string;
  children?: ComponentChildren;
}

/** One headline figure, in a `<ul class="kpis">`. */
export function Kpi({ label, value, href, current, hint, children }: Props) {
  const content = (
    <>
      <span class="kpi-label">{label}</span>{" "}
      <span class="kpi-value">
        {value}
        {children}
      </span>
    </>
  );
  return (
    <li title={hint}>
      {href ? (
        <Link class="kpi" href={href} aria-current={current || undefined}>
          {content}
        </Link>
      ) : (
        <div class="kpi">{content}</div>
      )}
    </li>
  );
}
