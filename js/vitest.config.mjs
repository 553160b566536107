export default { test: { environment: "jsdom", setupFiles: ["test/seed.ts"], testTimeout: 120_000 } };
