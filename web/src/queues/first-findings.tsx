import type { Result } from "../api/result";
import { Findings } from "../components/findings";
import { useFirst } from "./use-first";

const FIRST_LIMIT = 10;

/** For a result that was fetched whole. */
export function FirstFindings({ result }: { result: Result }) {
  const { shown, more } = useFirst(result.findings, FIRST_LIMIT);
  return (
    <>
      <Findings result={{ ...result, findings: shown }} />
      {more}
    </>
  );
}
