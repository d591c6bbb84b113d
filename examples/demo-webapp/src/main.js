import { createServer } from "node:http";

import { respond } from "./routes.js";

const port = Number(process.env.PORT ?? 3000);

createServer((request, response) => {
  const { status, type, body } = respond(request.url);
  response.writeHead(status, { "content-type": type }).end(body);
}).listen(port, "127.0.0.1", () => console.log(`http://127.0.0.1:${port}`));
