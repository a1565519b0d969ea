// Every page beside the chat, in the order of the navigation.
import { knowledgeSection } from "../knowledge/page.js";
import { auditSection } from "./audit.js";
import { savedSection } from "../saved/page.js";
import { schedulesSection } from "../saved/schedules.js";
import { connectSection } from "./connect.js";
import { costSection } from "./cost.js";
import { databasesSection } from "./databases.js";
import { evaluationSection } from "./evaluation.js";
import { grantsSection } from "./grants.js";
import { peopleSection } from "./people.js";
import { queuesSection } from "./queues.js";
import { reviewSection } from "./review.js";
import { sharedSection } from "./shared.js";
import { signedInSection } from "./signed-in.js";
import { uploadSection } from "./upload.js";
import { usageSection } from "./usage.js";
import { viewAsSection } from "./view-as.js";

/** @type {import("../core/types.js").Section[]} */
export const SECTIONS = [
  savedSection,
  schedulesSection,
  databasesSection,
  knowledgeSection,
  sharedSection,

  queuesSection,
  usageSection,
  costSection,
  viewAsSection,

  reviewSection,
  connectSection,
  uploadSection,
  peopleSection,
  signedInSection,
  grantsSection,
  auditSection,
  evaluationSection,
];
