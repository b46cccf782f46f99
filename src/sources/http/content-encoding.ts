import { constants } from "node:buffer";
import { promisify } from "node:util";
import { brotliDecompress, gunzip, inflate, inflateRaw } from "node:zlib";

type Decoder = (bytes: Buffer, options: { maxOutputLength: number }) => Promise<Buffer>;

const MAX_LAYERS = 3;
/** Only `identity` is standard. Services write the others for a body that is not encoded. */
const PLAIN = ["", "identity", "none", "utf-8", "utf8"];
const DECODERS = new Map<string, Decoder>([
  ["gzip", promisify(gunzip)],
  ["x-gzip", promisify(gunzip)],
  ["br", promisify(brotliDecompress)],
  // Some services leave out the zlib wrapper, whose first byte names method 8.
  ["deflate", (bytes, options) => promisify(((bytes[0] ?? 0) & 0x0f) === 8 ? inflate : inflateRaw)(bytes, options)],
]);

/** The body with its `content-encoding` undone. Decoding stops at `maxBytes`, however small the body was. */
export async function decompress(
  body: Buffer,
  encoding: string,
  maxBytes: number,
): Promise<Buffer | "too_large" | "unreadable"> {
  const names = encoding.split(",").map((name) => name.trim().toLowerCase());
  const layers = names.filter((name) => !PLAIN.includes(name)).reverse();
  if (layers.length > MAX_LAYERS) return "unreadable";
  let bytes = body;
  for (const layer of layers) {
    const decoder = DECODERS.get(layer);
    if (!decoder) return "unreadable";
    try {
      bytes = await decoder(bytes, { maxOutputLength: Math.min(maxBytes, constants.MAX_LENGTH) });
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE" ? "too_large" : "unreadable";
    }
  }
  return bytes;
}
