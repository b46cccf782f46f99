// What Toolcard's ranking is measured against. Neither shares code with it.
import MiniSearch from "minisearch";
import { stemmer } from "stemmer";

const LUCENE_STOP_WORDS = new Set(
  "a an and are as at be but by for if in into is it no not of on or such that the their then there these they this to was will with".split(
    " ",
  ),
);
const K1 = 1.2;
const B = 0.75;

const split = (name) => name.replace(/([a-z\d])([A-Z])/g, "$1 $2").replace(/[^\p{L}\p{N}]+/gu, " ");

const fieldsOf = ({ name, description, inputSchema }) => ({
  name: split(name),
  description: description ?? "",
  parameters: Object.entries(inputSchema?.properties ?? {})
    .map(([key, schema]) => `${split(key)} ${schema?.description ?? ""}`)
    .join(" "),
});

const termsOf = (text) =>
  (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !LUCENE_STOP_WORDS.has(word)).map(stemmer);

/** BM25 with Lucene's idf and stop words and Porter's stemmer, over the name, description and top-level parameters. */
export function bm25(tools) {
  const documents = tools.map((tool) => termsOf(Object.values(fieldsOf(tool)).join(" ")));
  const meanLength = documents.reduce((sum, terms) => sum + terms.length, 0) / documents.length;
  const postings = new Map();
  for (const [place, terms] of documents.entries()) {
    for (const term of terms) {
      const counts = postings.get(term) ?? new Map();
      postings.set(term, counts.set(place, (counts.get(place) ?? 0) + 1));
    }
  }
  return (query) => {
    const scores = new Map();
    for (const term of termsOf(query)) {
      const counts = postings.get(term) ?? new Map();
      const idf = Math.log(1 + (tools.length - counts.size + 0.5) / (counts.size + 0.5));
      for (const [place, count] of counts) {
        const saturation = count + K1 * (1 - B + (B * documents[place].length) / meanLength);
        scores.set(place, (scores.get(place) ?? 0) + (idf * count * (K1 + 1)) / saturation);
      }
    }
    const ranked = [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]);
    return ranked.slice(0, 10).map(([place]) => tools[place]);
  };
}

/** MiniSearch with its defaults, over the same text. */
export function miniSearch(tools) {
  const index = new MiniSearch({ fields: ["name", "description", "parameters"] });
  index.addAll(tools.map((tool, id) => ({ id, ...fieldsOf(tool) })));
  return (query) =>
    index
      .search(query)
      .slice(0, 10)
      .map(({ id }) => tools[id]);
}
