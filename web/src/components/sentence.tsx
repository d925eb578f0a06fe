import * as format from "../i18n/format";

/** A sentence from the server, which puts commands between backticks. */
export function Sentence({ text }: { text: string }) {
  const parts = format.name(text.replaceAll("\n", " ")).split(/`([^`]+)`/);
  return <>{parts.map((part, i) => (i % 2 === 1 ? <code key={i}>{part}</code> : part))}</>;
}
