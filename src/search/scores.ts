/** One score for each entry, by its place in the catalog. 0 means no match. */
export type Scores = Float32Array;

/** The places of the highest scores above 0, best first. Of equals, the earlier comes first. */
export function best(scores: Scores, limit: number): number[] {
  const places: number[] = [];
  let floor = 0;
  for (let place = 0; place < scores.length; place++) {
    const score = scores[place] as number;
    if (score <= floor) continue;
    let at = Math.min(places.length, limit - 1);
    for (; at > 0 && (scores[places[at - 1] as number] as number) < score; at--) places[at] = places[at - 1] as number;
    places[at] = place;
    if (places.length === limit) floor = scores[places[limit - 1] as number] as number;
  }
  return places;
}

export function highest(scores: Scores): number {
  let top = 0;
  for (let place = 0; place < scores.length; place++)
    if ((scores[place] as number) > top) top = scores[place] as number;
  return top;
}

/** Each score as standard deviations above the mean, which makes unlike measures comparable. */
export function standardised(scores: Scores, leastDeviation = 0): Scores {
  let [sum, squares] = [0, 0];
  for (const score of scores) {
    sum += score;
    squares += score * score;
  }
  const mean = sum / scores.length;
  const deviation = Math.sqrt(Math.max(squares / scores.length - mean * mean, leastDeviation ** 2)) || 1;
  return scores.map((score) => (score - mean) / deviation);
}
