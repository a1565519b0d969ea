// Every page beside the chat, in the order of the navigation.
import { knowledgeSection } from "../knowledge/page.js";
import { connectSection } from "./connect.js";
import { databasesSection } from "./databases.js";
import { evaluationSection } from "./evaluation.js";
import { queuesSection } from "./queues.js";
import { reviewSection } from "./review.js";
import { usageSection } from "./usage.js";

/** @type {import("../core/types.js").Section[]} */
export const SECTIONS = [
  databasesSection,
  knowledgeSection,

  queuesSection,
  usageSection,

  reviewSection,
  connectSection,
  evaluationSection,
];
