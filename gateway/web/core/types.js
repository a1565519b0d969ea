// The shapes of the HTTP API, as far as the pages read them. openapi.json has the whole.

/** @typedef {string | number | boolean | null} Cell */
/** @typedef {{ kind: string, message: string, cause?: string, retry_after_s?: number }} Notice */
/** @typedef {{ tenant: string, user: string, admin: boolean, owner: boolean, groups?: string[] }} Identity */
/** @typedef {{ columns: string[], types: string[], meanings?: string[], rows: Cell[][] }} Table */
/** @typedef {"line" | "bar" | "pie" | "scatter"} ChartKind */

/**
 * @typedef {{
 *   kind: ChartKind, places?: (number | null)[],
 *   series: { column: number, panel: number, unit?: string, divisor?: number }[],
 * }} Chart
 */

/**
 * @typedef {Table & {
 *   format: string, row_count: number, truncated: boolean, sql?: string, rationale?: string,
 *   tables_used?: string[], caption?: string, confidence?: number | null,
 *   confidence_source?: string, verified?: boolean, csv_url?: string, json_url?: string,
 *   xlsx_url?: string, chart?: Chart, timezone?: string, definitions?: string[],
 * }} Answer
 */

/**
 * @typedef {{
 *   type: string, id: string, description?: string, sql?: string, db?: string, code?: string,
 * }} Block
 */

/**
 * @typedef {{
 *   id: string, type: string, state: string, row_count?: number | null, ms?: number | null,
 *   stdout?: string, basis?: Basis, db?: string,
 * }} Step
 */

/** @typedef {{ version: string, blocks: Block[] }} Plan */

/**
 * @typedef {{
 *   table?: string, alias?: string, column?: string, text?: string, number?: string,
 *   function?: string, of?: Operand, from?: string[], sql?: string,
 * }} Operand
 */

/**
 * @typedef {{
 *   test?: string, subject?: Operand, values?: Operand[], more_values?: number, after?: Operand,
 *   parts?: Condition[], sql?: string, in_part?: boolean,
 * }} Condition
 */

/** @typedef {{ tables: string[], filters: Condition[], measures: Operand[], groups: Operand[] }} Basis */

/**
 * A note of any kind.
 * @typedef {{
 *   id?: string, origin?: string, table?: string, column?: string, text?: string, term?: string,
 *   meaning?: string, synonyms?: string[], sql?: string, condition?: string, triggers?: string[],
 *   question?: string, plan?: Plan, db_id?: string, columns?: string[], parent?: string,
 *   references?: string[], values?: string[],
 * }} Note
 */

/** @typedef {{ kind: string, id: string, note: string, reason: string }} Misfit */

/**
 * @typedef {{
 *   id: string, run: string, db: string, user: string, state: string, created_at: string,
 *   question?: string, comment?: string, earlier?: string[], sql?: string, has_python?: boolean,
 *   correction?: { question: string, sql: string }, corrected_by?: string,
 * }} Review
 */

/**
 * @typedef {{
 *   sql: string, state: string, ms?: number, columns?: string[], rows?: Cell[][],
 *   has_more?: boolean, error?: Notice,
 * }} Probe
 */

/** @typedef {{ run: string, db: string, user: string, title?: string, created_at: string }} Pin */
/** @typedef {{ id: string, question?: string, follows: boolean, covered: boolean }} SharedRun */
/** @typedef {Pin & { id: string, url: string, conversation: boolean, runs?: SharedRun[] }} Share */

/** @typedef {{ name: string, media_type: string, bytes: number, url: string }} Artifact */
/** @typedef {{ stage: string, ms?: number, model?: string } & Record<string, unknown>} Stage */

/**
 * @typedef {{
 *   id: string, state: string, db: string, user: string, question?: string, follows?: string,
 *   also?: string[],
 *   created_at: string, finished_at?: string, plan?: Plan,
 *   steps?: Step[], answer?: Answer, artifacts?: Artifact[], warnings?: Notice[], error?: Notice,
 *   usage?: Record<string, number>, trace?: Stage[], waiting_for?: string, waiting?: string,
 *   pinned?: boolean, shares?: { id: string }[],
 *   probes?: Probe[], saved?: string, description?: string, params?: Record<string, unknown>,
 * }} Run
 */

/**
 * @typedef {{
 *   name: string, type: string, comment?: string, samples?: string[], enum?: string[],
 *   secret?: boolean, stored_as?: string, layout?: string, earliest?: string, latest?: string,
 *   range_sampled?: boolean, paths?: { keys: string[], values?: string[] }[],
 *   values?: string[], cells?: string[], personal?: string[],
 * }} Column
 */

/**
 * @typedef {{
 *   name: string, kind?: string, comment?: string, row_count?: number | null,
 *   primary_key?: string[], columns: Column[], row_count_estimated?: boolean, definition?: string,
 *   foreign_keys: { columns: string[], table: string, references: string[], inferred?: boolean }[],
 *   by_person?: boolean,
 * }} SchemaTable
 */

/**
 * @typedef {{
 *   name: string, dialect: string, table_count: number | null,
 *   refreshed_at: string, target?: string,
 *   state?: string, options?: { privacy?: string, allow?: string[], deny?: string[] },
 *   tables?: SchemaTable[], warnings?: Notice[],
 * }} Database
 */

/**
 * `signal` fires when the user leaves the page.
 * @typedef {{ me: Identity, argument: string, signal: AbortSignal }} Visit
 */
/** @typedef {(visit: Visit) => Promise<HTMLElement>} Page */

/**
 * The page at #/NAME/ARGUMENT. Only admins open one of the group `admin`. One with no `link` is
 * reached from other pages. `count` gives how many things there wait for the user.
 * @typedef {{
 *   name: string, page: Page, group: "main" | "activity" | "admin",
 *   link?: {
 *     icon: import("./icons.js").IconName, title: () => string, isFor?: (me: Identity) => boolean,
 *   },
 *   count?: () => Promise<number>,
 * }} Section
 */

export {};
