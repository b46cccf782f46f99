import fc from "fast-check";
import { expect, test } from "vitest";
import { Ranker } from "../../src/search/ranker.js";
import { best } from "../../src/search/scores.js";

const entry = (id, description, properties = {}) => {
  const [server, name] = id.split("/");
  return { server, name, aliases: [id], description, inputSchema: { type: "object", properties } };
};

const ranker = new Ranker([
  entry("billing/list_invoices", "List a customer's invoices, newest first."),
  entry("billing/get_invoice", "Get one invoice with its lines and total."),
  entry("billing/void_invoice", "Void an invoice that a customer has not paid."),
  entry("billing/issueRefund", "Pay money back on a charge."),
  entry("mail/send_email", "Send an email."),
  entry("code/open_pr", "Open a pull request on GitHub."),
  entry("text/shorten", "Summarize a document."),
  entry("travel/find_route", "Plan a journey.", { mode: { anyOf: [{ enum: ["ferry", "train"] }, { type: "null" }] } }),
  entry("convert/first", "Turn a web page into plain text."),
  entry("convert/second", "Turn a plain page into web text."),
  entry("zh/query_tickets", "查询火车票的余票信息"),
  entry("ja/forecast", "明日の天気予報を取得します"),
  entry("ko/stocks", "주식 가격을 조회합니다"),
  entry("ru/docs", "Поиск документов по названию"),
  entry("fr/meteo", "Prévisions météorologiques pour une ville"),
]);
const names = (text, more = {}) => ranker.lexical({ text, limit: 10, ...more }).hits.map(({ entry }) => entry.name);

test.each([
  ["another form of a word", "refunding", "issueRefund"],
  ["a word with the same root", "a summary", "shorten"],
  ["a misspelt word", "refnud", "issueRefund"],
  ["a brand in lower case", "github", "open_pr"],
  ["a value that a parameter allows", "by ferry", "find_route"],
  ["words in the order asked", "web text", "second"],
  ["the tool's id", "billing/void_invoice", "void_invoice"],
  ["Chinese", "我想买火车票", "query_tickets"],
  ["Japanese", "天気はどうですか", "forecast"],
  ["Korean with another particle", "주식의 가격은", "stocks"],
  ["Russian in another case", "документы", "docs"],
  ["French without its accents", "previsions", "meteo"],
  ["full-width letters", "ｅｍａｉｌ", "send_email"],
])("a tool is found by %s", (_, query, name) => {
  expect(names(query)[0]).toBe(name);
});

test("each need of a request gets its tool, though one need has many words and many tools", () => {
  const query = "List the customer's invoices, newest first, with each invoice's customer. Then email them.";
  expect(names(query, { limit: 2 })).toEqual(["list_invoices", "send_email"]);
});

test('two needs joined by a bare "and" each get their tool', () => {
  expect(names("list the invoices of a customer and plan a trip", { limit: 2 })).toEqual([
    "list_invoices",
    "find_route",
  ]);
});

test("a search narrowed to a server gives only its tools", () => {
  expect(names("send an invoice by email", { server: "mail" })).toEqual(["send_email"]);
  expect(names("billing/void_invoice", { server: "mail" })).toEqual([]);
});

test.each(["", "   ", "?!", "xqzvw kjhgf", "the of and"])("%j matches nothing", (query) => {
  expect(names(query)).toEqual([]);
});

test("any text and any schema give finite scores, in falling order", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.jsonValue(), (text, inputSchema) => {
      const odd = new Ranker([{ server: "s", name: text, description: text, inputSchema }, entry("s/constructor", "")]);
      const scores = odd.lexical({ text: `${text} constructor`, limit: 5 }).hits.map(({ score }) => score);
      expect(scores.length > 0 && scores.every(Number.isFinite)).toBe(true);
      expect(scores).toEqual(scores.toSorted((a, b) => b - a));
    }),
  );
});

test("the best few are those that a full sort gives", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(5)), fc.integer({ min: 1, max: 8 }), (scores, limit) => {
      const sorted = [...scores.keys()].filter((at) => scores[at] > 0).sort((a, b) => scores[b] - scores[a]);
      expect(best(Float32Array.from(scores), limit)).toEqual(sorted.slice(0, limit));
    }),
  );
});
