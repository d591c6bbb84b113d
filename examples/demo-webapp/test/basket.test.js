import assert from "node:assert/strict";
import test from "node:test";

import { quote } from "../src/basket.js";

test("a small basket pays for shipping", () => {
  assert.deepEqual(quote({ tea: 2 }), { subtotal: 1300, shipping: 490, total: 1790 });
});

test("shipping is free from 50.00", () => {
  assert.deepEqual(quote({ mug: 1, kettle: 1 }), { subtotal: 5000, shipping: 0, total: 5000 });
});

test("an empty basket costs nothing", () => {
  assert.equal(quote({}).total, 0);
});

test("a quantity must be a whole number, and not negative", () => {
  assert.throws(() => quote({ tea: -1 }), RangeError);
  assert.throws(() => quote({ tea: 0.5 }), RangeError);
});
