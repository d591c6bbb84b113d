export const products = [
  { id: "tea", name: "Green tea, 100 g", cents: 650 },
  { id: "mug", name: "Stoneware mug", cents: 1200 },
  { id: "kettle", name: "Pouring kettle", cents: 3800 },
];

const SHIPPING = 490;
const FREE_SHIPPING_FROM = 5000;

/** Prices a basket such as `{ tea: 2 }`, in cents. Throws a RangeError for one that cannot be sold. */
export function quote(basket) {
  let subtotal = 0;
  for (const [id, quantity] of Object.entries(basket)) {
    const product = products.find((candidate) => candidate.id === id);
    if (!product) throw new RangeError(`there is no product "${id}"`);
    if (!Number.isInteger(quantity) || quantity < 0) throw new RangeError(`the quantity of ${id} must be 0 or more`);
    subtotal += product.cents * quantity;
  }
  const shipping = subtotal === 0 || subtotal >= FREE_SHIPPING_FROM ? 0 : SHIPPING;
  return { subtotal, shipping, total: subtotal + shipping };
}
