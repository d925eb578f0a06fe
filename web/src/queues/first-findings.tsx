import type { Result } from "../api/result";
import { Findings } from "../components/findings";
import { useFirst } from "../components/use-first";
import { countingOthers } from "./tenants";

const FIRST_LIMIT = 10;

/** For a result that was fetched whole. */
export function FirstFindings({ result }: { result: Result }) {
  const { shown, more } = useFirst(result.findings, FIRST_LIMIT);
  const findings = shown.map((finding) => ({
    ...finding,
    message: countingOthers(finding.message),
    evidence: finding.evidence && countingOthers(finding.evidence),
  }));
  return (
    <>
      <Findings result={{ ...result, findings }} />
      {more}
    </>
  );
}
