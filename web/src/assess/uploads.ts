import { Store } from "../state/store";
import type { Upload } from "../state/uploads";

export const uploads = new Store<Upload[]>([]);

/** The body of a request about these files. With none, the question is about the server's clusters. */
export function bodyOf(files: Upload[]): string | undefined {
  if (files.length === 0) return undefined;
  return JSON.stringify({
    snapshot: files.map((file) => file.content),
    title: files.map((file) => file.name),
  });
}
