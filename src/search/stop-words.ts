/** English words of the closed classes, which say nothing about a topic, and those of a polite request. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  [
    "a an the this that these those any both each few more most other some such no only own same",
    "i me my mine myself we us our ours ourselves you your yours yourself he him his she her hers it its itself",
    "they them their theirs what which who whom whose when where why how here there",
    "am is are was were be been being have has had having do does did doing",
    "will would shall should can could may might must",
    "about as at between by during for from in into of on through to until with",
    "and but or nor if because while so than then not also again further just once too very",
    // What is left of a contraction after the apostrophe.
    "s t m d ll ve re don",
    "please hi hello hey thank thanks want need like",
  ].flatMap((line) => line.split(" ")),
);
