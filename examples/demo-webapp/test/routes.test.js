import assert from "node:assert/strict";
import test from "node:test";

import { respond } from "../src/routes.js";

test("a quote reads the basket from the query", () => {
  assert.equal(JSON.parse(respond("/api/quote?tea=2&mug=1").body).total, 2990);
});

test("an unknown product is the caller's mistake", () => {
  const { status, body } = respond("/api/quote?cake=1");
  assert.equal(status, 400);
  assert.match(body, /no product/);
});

test("other paths are not found", () => {
  assert.equal(respond("/admin").status, 404);
});
