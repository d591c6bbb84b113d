import { readFileSync } from "node:fs";

import { products, quote } from "./basket.js";

const page = readFileSync(new URL("../public/index.html", import.meta.url), "utf8");

const json = (status, value) => ({ status, type: "application/json", body: JSON.stringify(value) });

/** The response to a GET of `target`. */
export function respond(target) {
  const [path, query] = target.split("?");
  if (path === "/") return { status: 200, type: "text/html; charset=utf-8", body: page };
  if (path === "/api/products") return json(200, products);
  if (path !== "/api/quote") return json(404, { error: "not found" });
  const basket = [...new URLSearchParams(query)].map(([id, quantity]) => [id, Number(quantity)]);
  try {
    return json(200, quote(Object.fromEntries(basket)));
  } catch (error) {
    if (error instanceof RangeError) return json(400, { error: error.message });
    throw error;
  }
}
