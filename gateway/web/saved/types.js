// Saved questions, schedules and deliveries, as the HTTP API gives them.

/** @import { Notice, Plan } from "../core/types.js" */

/** @typedef {{ name: string, type: string, default?: unknown, optional?: boolean }} Parameter */

/**
 * @typedef {{
 *   name: string, description: string | null, db: string, params: Parameter[], shared: boolean,
 *   user: string, broken: Notice | null, sql?: string, plan?: Plan, row_cap?: number,
 *   timeout?: number,
 * }} Saved
 */

/**
 * @typedef {{
 *   id: string, saved: string, cron: string, timezone: string, when: string, user: string,
 *   params: Record<string, unknown> | null, emails: string[], webhooks: string[], state: string,
 *   reason: Notice | null, next_at: string | null, last_run: string | null,
 *   last_run_at: string | null, last_state: string | null,
 * }} Schedule
 */

/**
 * @typedef {{
 *   id: string, state: string, to: string, run: string, saved: string | null, attempts: number,
 *   created_at: string, next_attempt_at: string | null, error: Notice | null, waiting?: string,
 * }} Delivery
 */

export {};
