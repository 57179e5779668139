import { defineConfig } from "vitest/config";

const conditions = ["@ssara/source"];

export default defineConfig({
  resolve: { conditions },
  ssr: { resolve: { conditions } },
  test: {
    include: ["{packages,tools}/*/src/**/*.test.ts", "examples/**/*.test.ts"],
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
