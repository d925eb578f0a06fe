interface Props<T extends string> {
  label: string;
  choices: readonly T[];
  value: string;
  textOf: (choice: T) => string;
  onChoose: (choice: T) => void;
}

/** A row of buttons of which one is pressed. */
export function Segmented<T extends string>({ label, choices, value, textOf, onChoose }: Props<T>) {
  return (
    <div class="segmented" role="group" aria-label={label}>
      {choices.map((choice) => (
        <button key={choice} aria-pressed={choice === value} onClick={() => onChoose(choice)}>
          {textOf(choice)}
        </button>
      ))}
    </div>
  );
}
