// Every page beside the chat, in the order of the navigation.
import { connectSection } from "./connect.js";
import { databasesSection } from "./databases.js";
import { evaluationSection } from "./evaluation.js";
import { queuesSection } from "./queues.js";
import { usageSection } from "./usage.js";

/** @type {import("../core/types.js").Section[]} */
export const SECTIONS = [
  databasesSection,

  queuesSection,
  usageSection,

  connectSection,
  evaluationSection,
];
