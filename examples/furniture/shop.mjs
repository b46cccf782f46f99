// A furniture store's shopping assistant. Each tool is defined together with its card.
import { createToolcard, definePrompt, defineResource, defineTool, ToolError } from "toolcard";
import { z } from "zod";

const DAY_MS = 86_400_000;

export function openShop(database, config = `${import.meta.dirname}/toolcard.yaml`) {
  const skus = database.prepare("select sku from products").pluck().all();
  const sku = z.enum(skus).describe("The product, in one colour.");
  const product = (sku) => database.prepare("select * from products where sku = ?").get(sku);

  const checkStock = defineTool({
    name: "check_stock",
    description:
      "Check a product's stock. Use it before you promise that something is available. Returns its name, colour, price, the count and when it was taken. It does not reserve anything.",
    input: z.object({ sku }),
    risk: "read",
    run: ({ sku }) => product(sku),
  });

  const checkDeliveryDate = defineTool({
    name: "check_delivery_date",
    description:
      "Estimate when a product could arrive. Use it when the shopper asks how soon. Returns the ZIP code and the earliest date. It never books a delivery.",
    input: z.object({
      sku,
      zip: z
        .string()
        .regex(/^\d{5}$/)
        .describe("A five-digit ZIP code, such as 02139."),
    }),
    risk: "read",
    run({ sku, zip }) {
      // The warehouse is on the east coast, where ZIP codes start with 0.
      const days = 3 + Number(zip[0]) + (product(sku).stock > 0 ? 0 : 28);
      return { zip, earliest: new Date(Date.now() + days * DAY_MS).toISOString().slice(0, 10), booked: false };
    },
  });

  const listRooms = defineTool({
    name: "list_rooms",
    description:
      "List the rooms that the shopper has saved. Use it to see whether something fits. Returns each room's name and size. It does not show other shoppers' rooms.",
    risk: "read",
    returns: { private: true },
    run: (_args, { user }) => ({
      rooms: database.prepare("select name, width_cm, length_cm from rooms where shopper = ?").all(user.id),
    }),
  });

  const readReviews = defineTool({
    name: "read_reviews",
    description:
      "Read a product's reviews. Use it when the shopper asks what others think. Returns stars and text, written by the public. The store does not check them.",
    input: z.object({ sku }),
    risk: "read",
    returns: { untrusted: true },
    run: ({ sku }) => ({ reviews: database.prepare("select stars, text from reviews where sku = ?").all(sku) }),
  });

  const addToCart = defineTool({
    name: "add_to_cart",
    description:
      "Put one item in the shopper's cart. Use it when they ask for it; they confirm each item. Returns the number of items in the cart. It does not place an order.",
    input: z.object({ sku }),
    risk: "approval",
    // What the shopper confirms comes from the database, and not from the model.
    lookup: { product: { tool: "check_stock", args: { sku: "args.sku" } } },
    rules: [{ deny: ({ lookup }) => lookup.product.stock < 1, message: "That is out of stock. Offer another colour." }],
    approval: { show: "Add {{ lookup.product.name }}, {{ lookup.product.colour }}, for ${{ lookup.product.price }}?" },
    run({ sku }, { user }) {
      database.prepare("insert into cart values (?, ?)").run(user.id, sku);
      return {
        added: sku,
        items: database.prepare("select count(*) from cart where shopper = ?").pluck().get(user.id),
      };
    },
  });

  const productPage = defineResource({
    name: "product_page",
    description: "A product's name, colour and price.",
    uri: "shop://products/{sku}",
    mimeType: "text/markdown",
    read({ sku }) {
      const found = product(sku);
      return found && `# ${found.name}\n\nIn ${found.colour}, for $${found.price}.`;
    },
  });

  const planLivingRoom = definePrompt({
    name: "plan_living_room",
    title: "Plan a living room",
    description: "Choose furniture within a budget.",
    input: z.object({ budget: z.string().describe("In whole dollars, such as 1500.") }),
    who: ({ user }) => user.roles.includes("design"),
    get({ budget }) {
      if (!/^\d+$/.test(budget)) throw new ToolError('Give "budget" in whole dollars, such as 1500.');
      return `Plan a living room for at most $${budget}. Check that each piece is in stock, and add nothing to the cart.`;
    },
  });

  return createToolcard({
    tools: [checkStock, checkDeliveryDate, listRooms, readReviews, addToCart],
    resources: [productPage],
    prompts: [planLivingRoom],
    config,
  });
}
