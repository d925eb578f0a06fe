import type { AnchorHTMLAttributes } from "preact";
import { navigate } from "../state/url";

type Props = Omit<AnchorHTMLAttributes<HTMLAnchorElement>, "href" | "role"> & {
  href: string;
  /** Runs after it was followed in place. */
  onFollow?: () => void;
};

/** A real link, so that it can be copied or opened in a new tab, which a plain click follows in place. */
export function Link({ onFollow, ...props }: Props) {
  const follow = (event: MouseEvent) => {
    if (event.button !== 0 || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(props.href);
    onFollow?.();
  };
  return <a {...props} onClick={follow} />;
}
