// `npm start`: makes a fresh clone ready, then serves the demo, which needs the packages that set-up installs.
await import("./setup.mjs");
await import("./demo.mjs");
