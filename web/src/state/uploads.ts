import type { Store } from "./store";

/** A dropped file. It stays in this tab's memory, and is sent with each question about it. */
export interface Upload {
  name: string;
  /** Compressed, in base64. */
  content: string;
}

/** The server takes a body of 1 MB, of which a little goes on names. */
const MOST_BYTES = 980_000;
const LARGEST_FILE_BYTES = 32 << 20;

async function isCompressed(file: File): Promise<boolean> {
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  return (first === 0x1f && second === 0x8b) || (first === 0x28 && second === 0xb5); // gzip, zstd
}

async function packed(file: File): Promise<string> {
  const stream = (await isCompressed(file))
    ? file.stream()
    : file.stream().pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

// Snapshots of different clusters are often all called snapshot.yaml.
function unusedName(uploads: Store<Upload[]>, name: string): string {
  const taken = new Set(uploads.get().map((upload) => upload.name));
  let unused = name;
  for (let copy = 2; taken.has(unused); copy++) unused = `${name} (${copy})`;
  return unused;
}

export interface Refusal {
  name: string;
  why: "tooLarge" | "unreadable";
}

/** Adds the files that it can, in their order, and returns the others. */
export async function addUploads(uploads: Store<Upload[]>, files: File[]): Promise<Refusal[]> {
  const refused: Refusal[] = [];
  for (const file of files) {
    try {
      const content = file.size <= LARGEST_FILE_BYTES ? await packed(file) : undefined;
      const held = uploads.get().reduce((sum, upload) => sum + upload.content.length, 0);
      if (content && held + content.length <= MOST_BYTES) {
        uploads.set([...uploads.get(), { name: unusedName(uploads, file.name), content }]);
      } else {
        refused.push({ name: file.name, why: "tooLarge" });
      }
    } catch {
      refused.push({ name: file.name, why: "unreadable" });
    }
  }
  return refused;
}
