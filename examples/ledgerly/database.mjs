// Ledgerly's tables, filled on first use with two made-up tenants. Amounts are in dollars.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";

const SEED = `
  create table customers (
    id text primary key, tenant_id text, name text, email text,
    plan text, price real, renews_on text, next_plan text
  );
  create table invoices (
    id integer primary key, tenant_id text, customer_id text, date text, status text,
    total real, lines text, card text, risk_score integer
  );
  create table refunds (id integer primary key, tenant_id text, invoice_id integer, amount real, reason text);
  create table drafts (id integer primary key, tenant_id text, invoice_id integer, amount real, reason text);
  create table notes (id integer primary key, tenant_id text, customer_id text, text text);
  create virtual table policies using fts5(title, text, tokenize = porter);

  insert into customers values
    ('cus_101', 'acme',   'Harbor Bakery', 'billing@harbor.example',  'team',     49,  '2027-01-01', null),
    ('cus_102', 'acme',   'Pine Dental',   'office@pine.example',     'business', 199, '2027-01-05', null),
    ('cus_103', 'acme',   'Kite Studio',   'hello@kite.example',      'starter',  19,  '2027-01-09', null),
    ('cus_201', 'globex', 'Mesa Freight',  'accounts@mesa.example',   'business', 199, '2027-01-03', null);

  insert into invoices
    select column1, tenant_id, id, column3, 'paid', price,
      json_array(json_object('description', plan || ' plan, one month', 'amount', price)), column4, column5
    from (values
      (4470, 'cus_101', '2026-11-01', 'visa 4242', 3),
      (4471, 'cus_101', '2026-12-01', 'visa 4242', 3),
      (4472, 'cus_102', '2026-12-05', 'mastercard 4444', 12),
      (4473, 'cus_103', '2026-12-09', 'visa 1881', 41),
      (4474, 'cus_103', '2026-12-09', 'visa 1881', 41), -- charged twice
      (5001, 'cus_201', '2026-12-03', 'amex 0005', 7)
    ) join customers on id = column2;

  insert into policies values
    ('Refund window', 'A charge can be refunded, in full or in part, within 60 days.'),
    ('Duplicate charges', 'When a customer is charged twice for one period, refund the later invoice in full.'),
    ('Plan changes', 'A new plan starts with the next billing cycle. The current cycle is not refunded.');

  pragma user_version = 1;
`;

export function openDatabase(file) {
  mkdirSync(dirname(file), { recursive: true });
  const database = new Database(file, { timeout: 30_000 });
  const seedOnce = () => database.pragma("user_version", { simple: true }) || database.exec(SEED);
  // Each gateway starts a server of its own, and several may find the file empty.
  database.transaction(seedOnce).immediate();
  return database;
}
