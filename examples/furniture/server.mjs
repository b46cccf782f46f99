// The store as an MCP server on stdio, for one of the users in toolcard.yaml.
//
//     node server.mjs [USER]
import { openDatabase } from "./database.mjs";
import { openShop } from "./shop.mjs";

const shop = await openShop(openDatabase());
await shop.serveStdio({ user: process.argv[2] ?? "ana" });
