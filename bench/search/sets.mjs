import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A set with fewer queries is a smoke test, and is left out of the scores. */
const FEWEST_QUERIES = 100;

const lines = (file) =>
  readFileSync(file, "utf8")
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => JSON.parse(line));

function foldersIn(parent) {
  const names = existsSync(parent) ? readdirSync(parent).sort() : [];
  return names
    .filter((name) => existsSync(join(parent, name, "tools.jsonl")))
    .map((name) => [name, join(parent, name)]);
}

/** The sets that are scored, and every tool of every set and of the distractors. */
export function readData(data) {
  const sets = foldersIn(join(data, "retrieval")).map(([name, folder]) => ({
    name,
    tools: lines(join(folder, "tools.jsonl")),
    queries: lines(join(folder, "queries.jsonl")),
  }));
  const distractors = foldersIn(join(data, "distractors")).flatMap(([, folder]) => lines(join(folder, "tools.jsonl")));
  return {
    sets: sets.filter(({ queries }) => queries.length >= FEWEST_QUERIES),
    everyTool: [...sets.flatMap(({ tools }) => tools), ...distractors],
  };
}

/** The mean nDCG@10 and recall@5 of `search`, which gives tools, best first. In percent. */
export async function scoreSet({ queries }, search) {
  const gain = (rank) => 1 / Math.log2(rank + 2);
  let [ndcg, recall] = [0, 0];
  for (const { query, relevant } of queries) {
    const right = (await search(query)).slice(0, 10).map(({ server, name }) => relevant.includes(`${server}/${name}`));
    const ideal = relevant.slice(0, 10).reduce((sum, _, rank) => sum + gain(rank), 0);
    ndcg += right.reduce((sum, isRight, rank) => sum + (isRight ? gain(rank) : 0), 0) / ideal;
    recall += right.slice(0, 5).filter(Boolean).length / relevant.length;
  }
  return { ndcg: (100 * ndcg) / queries.length, recall: (100 * recall) / queries.length };
}
