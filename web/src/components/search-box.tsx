import { useDraft } from "../state/use-draft";
import { navigate } from "../state/url";

interface Props {
  label: string;
  placeholder?: string;
  value: string;
  hrefFor: (text: string) => string;
}

export function SearchBox({ label, placeholder = label, value, hrefFor }: Props) {
  // A search is one step of history, however many letters it takes.
  const [text, setText] = useDraft(value, (typed) =>
    navigate(hrefFor(typed), value && typed ? "replace" : "push"),
  );
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={placeholder}
      value={text}
      onInput={(e) => setText(e.currentTarget.value)}
    />
  );
}
