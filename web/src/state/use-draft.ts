import { useEffect, useRef, useState } from "preact/hooks";

const PAUSE_MS = 200;

/** Shows what is being typed or dragged at once, and commits it after a pause. */
export function useDraft(value: string, commit: (value: string) => void): [string, (value: string) => void] {
  const [draft, setDraft] = useState<string | null>(null);
  const latestCommit = useRef(commit);
  latestCommit.current = commit;
  useEffect(() => {
    if (draft === null) return;
    const timer = setTimeout(() => {
      latestCommit.current(draft);
      setDraft((newest) => (newest === draft ? null : newest));
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  return [draft ?? value, setDraft];
}
