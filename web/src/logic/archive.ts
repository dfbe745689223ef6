// Makes the archive that `ship` needs from files chosen in a browser. Their content is referred to, and never read here.
import { listSome } from "./format";

const BLOCK = 512;
const NAME_BYTES = 100;
const FILES_NAMED = 3;
const ARCHIVE_NAME = /\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz|zst))$/i;

export interface ChosenFile {
  /** With the chosen folder's own name in front, if a folder was chosen. */
  path: string;
  content: Blob;
  modifiedMs: number;
}

const bytesOf = (text: string) => new TextEncoder().encode(text);
const paddingAfter = (size: number) => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);

/** A GNU tar header. A browser cannot see a file's permissions, so every file may be executed. */
function header(name: Uint8Array, type: "0" | "L", size: number, modifiedMs = 0) {
  const block = new Uint8Array(BLOCK);
  const putOctal = (offset: number, digits: number, value: number) =>
    block.set(bytesOf(value.toString(8).padStart(digits, "0")), offset);
  block.set(name.subarray(0, NAME_BYTES));
  putOctal(100, 7, 0o755);
  putOctal(108, 7, 0);
  putOctal(116, 7, 0);
  // From 8 GiB on, the size takes the place of its terminator too, which readers accept.
  putOctal(124, 11, size);
  putOctal(136, 11, Math.max(0, Math.floor(modifiedMs / 1000)));
  // The checksum counts its own place as spaces.
  block.set(bytesOf(" ".repeat(8) + type), 148);
  block.set(bytesOf("ustar  "), 257);
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  block.set(bytesOf(`${checksum.toString(8).padStart(6, "0")}\0`), 148);
  return block;
}

function entryOf({ path, content, modifiedMs }: ChosenFile): BlobPart[] {
  const name = bytesOf(`${path.slice(path.indexOf("/") + 1)}\0`);
  const longName = [header(bytesOf("././@LongLink"), "L", name.length), name, paddingAfter(name.length)];
  return [
    ...(name.length > NAME_BYTES ? longName : []),
    header(name, "0", content.size, modifiedMs),
    content,
    paddingAfter(content.size),
  ];
}

/** Runs start among the files, inside the folder, or in the unpacked archive if that is all that was chosen. */
export function archiveOf(files: ChosenFile[]): Blob {
  const [first] = files;
  if (first && files.length === 1 && !first.path.includes("/") && ARCHIVE_NAME.test(first.path)) return first.content;
  return new Blob([...files.flatMap(entryOf), new Uint8Array(2 * BLOCK)]);
}

export function describeChoice(files: ChosenFile[]): string {
  return listSome([...new Set(files.map(({ path }) => path.replace(/\/.*/s, "/")))], FILES_NAMED);
}
