#!/usr/bin/env node
const { main } = require("./load.js").load();

main(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
