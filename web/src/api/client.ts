import { language, t } from "../i18n";
import { savedStore } from "../state/saved";
import { Store } from "../state/store";
import { type Params, queryString } from "../state/url";
import type { Problem } from "./result";

export const token = savedStore("token", "sessionStorage");
export const tokenNeeded = new Store(false);

export class ApiError extends Error implements Problem {
  readonly remedy: string;

  /** `status` is 0 if no reply came. `retrySeconds` is set while the server is still loading. */
  constructor(
    problem: Problem,
    readonly status = 0,
    readonly retrySeconds = 0,
  ) {
    super(problem.message);
    this.remedy = problem.remedy;
  }
}

/** Anything else was thrown by fetch, or by a body that was cut short or is a proxy's sign-in page. */
export function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  return new ApiError({ message: t("error.network"), remedy: t("error.networkRemedy") });
}

async function errorOf(response: Response): Promise<ApiError> {
  const body: { error?: Partial<Problem> } | null = await response.json().catch(() => null);
  const problem = {
    message: body?.error?.message || t("error.status", { status: String(response.status) }),
    remedy: body?.error?.remedy || t("error.statusRemedy"),
  };
  return new ApiError(problem, response.status, Number(response.headers.get("Retry-After")) || 0);
}

export function urlOf(command: string, params: Params = {}): string {
  return `ui/v1/${command}${queryString({ ...params, lang: language() })}`;
}

/** `body` is a JSON object of the parameters that are content, which go by POST. */
export async function request(url: string, signal?: AbortSignal, body?: string): Promise<Response> {
  const sent = token.get();
  const headers: Record<string, string> = sent ? { Authorization: `Bearer ${sent}` } : {};
  if (body) headers["Content-Type"] = "application/json";
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers,
    body,
    signal,
    cache: "no-cache",
  });
  if (response.ok) return response;
  if (response.status === 401 && sent === token.get()) tokenNeeded.set(true);
  throw await errorOf(response);
}

export async function getJson<T>(url: string, signal?: AbortSignal, body?: string): Promise<T> {
  return (await request(url, signal, body)).json();
}
