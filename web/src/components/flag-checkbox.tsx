import { param, setParams } from "../state/url";

export const flagParam = (name: string) => param(name) === "true";

/** A checkbox for a URL parameter that is "true" or absent. */
export function FlagCheckbox({ name, label }: { name: string; label: string }) {
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        checked={flagParam(name)}
        onChange={(e) => setParams({ [name]: e.currentTarget.checked })}
      />
      {label}
    </label>
  );
}
