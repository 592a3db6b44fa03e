/** A file's content, one character per byte, so that any encoding survives being cut, joined and compared. */
export type Bytes = string;

export const BOM: Bytes = "\xef\xbb\xbf";

export function encode(text: string): Bytes {
  return Buffer.byteLength(text) === text.length ? text : Buffer.from(text).toString("latin1");
}

export function decode(bytes: Bytes): string {
  return Buffer.from(bytes, "latin1").toString();
}

export function isUtf8(bytes: Bytes): boolean {
  return !bytes.includes("\0") && encode(decode(bytes)) === bytes;
}

export function lineEnding(bytes: Bytes): string {
  return /\r\n?|\n/.exec(bytes)?.[0] ?? "\n";
}

/** The content without what editors change on their own: BOM, line endings, and blank lines at the end. */
export function plain(bytes: Bytes): Bytes {
  if (
    bytes.at(-1) === "\n" &&
    bytes.length > 1 &&
    bytes.at(-2) !== "\n" &&
    !bytes.startsWith(BOM) &&
    !bytes.includes("\r")
  )
    return bytes;
  const lines = bytes.slice(bytes.startsWith(BOM) ? BOM.length : 0).replace(/\r\n?/g, "\n");
  let end = lines.length;
  while (lines[end - 1] === "\n") end--;
  return end === 0 ? "" : `${lines.slice(0, end)}\n`;
}

/** Plain content, with the BOM and line endings of the file that it replaces. */
export function styledLike(model: Bytes, content: Bytes, eol = lineEnding(model)): Bytes {
  return (model.startsWith(BOM) ? BOM : "") + content.replaceAll("\n", eol);
}
