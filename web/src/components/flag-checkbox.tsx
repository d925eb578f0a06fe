import { param, type Params, setParams } from "../state/url";

export const flagParam = (name: string) => param(name) === "true";

interface Props {
  name: string;
  label: string;
  change?: (changes: Params) => void;
}

/** A checkbox for a URL parameter that is "true" or absent. */
export function FlagCheckbox({ name, label, change = setParams }: Props) {
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        checked={flagParam(name)}
        onChange={(e) => change({ [name]: e.currentTarget.checked })}
      />
      {label}
    </label>
  );
}
