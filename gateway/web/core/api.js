// The gateway's HTTP API. Every request has a time limit, and every failure is an ApiError.
import { acting } from "./acting.js";
import { duration } from "./format.js";
import { t } from "./i18n.js";
import { session, SESSION_ENDED } from "./session.js";

/** @import { Notice } from "./types.js" */

/**
 * `isHarmless` says that a request which is no GET may be sent twice. `key` replaces the session's,
 * and has all its rights.
 * @typedef {{ limitMs?: number, signal?: AbortSignal, isHarmless?: boolean, key?: string }} Options
 */

export const READ_LIMIT_MS = 15_000;
/** A change may have to wait for a database. */
const CHANGE_LIMIT_MS = 60_000;
/** For reading a whole schema, or taking a large file. */
export const LONG_LIMIT_MS = 600_000;

export class ApiError extends Error {
  /** @param {Notice} notice @param {Record<string, any>} [body] The whole reply. */
  constructor(notice, body) {
    super(notice.message);
    this.body = body;
    this.kind = notice.kind;
    this.retry_after_s = notice.retry_after_s;
  }
}

/** @param {unknown} error @param {...string} kinds */
export const isKind = (error, ...kinds) => error instanceof ApiError && kinds.includes(error.kind);

/** @param {unknown} error */
export const isUnauthorized = (error) => isKind(error, "unauthorized");

/** Whether askq may have acted on the request all the same. @param {unknown} error */
export const isUnanswered = (error) =>
  isKind(error, "offline", "no_reply", "no_broker", "overloaded");

/**
 * A path whose interpolated parts are escaped.
 * @param {TemplateStringsArray} literals
 * @param {...string} parts
 */
export const path = (literals, ...parts) => String.raw(literals, ...parts.map(encodeURIComponent));

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** 401 means either that the key may not do this, or that it has been revoked. */
function checkKey() {
  api
    .get("/me", { key: session.key() })
    .catch((error) => isUnauthorized(error) && dispatchEvent(new Event(SESSION_ENDED)));
}

/**
 * With no time limit, for a stream.
 * @param {string} url
 * @param {RequestInit} init
 * @param {string} [key]
 */
export async function open(url, init, key) {
  const headers = {
    "X-API-Key": encodeURI(key ?? session.key()),
    ...(key === undefined && acting.headers()),
  };
  const response = await fetch(url, { ...init, headers });
  if (response.ok) return response;
  if (response.status === 401 && key === undefined) checkKey();
  const body = await response.json().catch(() => null);
  throw body?.error ? new ApiError(body.error, body) : new Error(`HTTP ${response.status}`);
}

/**
 * @param {string} method
 * @param {string} url
 * @param {object | undefined} body A Blob goes as it is, and anything else as JSON.
 * @param {Options} [options]
 * @returns {Promise<any>} The reply's JSON, or null when it has no body.
 */
async function request(method, url, body, options = {}) {
  const isHarmless = options.isHarmless ?? method === "GET";
  const limitMs = options.limitMs ?? (method === "GET" ? READ_LIMIT_MS : CHANGE_LIMIT_MS);
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), limitMs);
  const signal = AbortSignal.any([patience.signal, options.signal ?? session.signal()]);
  try {
    const content = body instanceof Blob ? body : JSON.stringify(body);
    const response = await open(url, { method, body: content, signal }, options.key);
    return response.status === 204 ? null : await response.json();
  } catch (error) {
    if (error instanceof ApiError) throw error;
    const kind = patience.signal.aborted ? "no_reply" : "offline";
    const cause = t(`failure.${kind}`, { time: duration(limitMs) });
    throw new ApiError({ kind, message: isHarmless ? cause : `${cause} ${t("failure.unsure")}` });
  } finally {
    clearTimeout(timer);
  }
}

export const api = {
  /** @param {string} url @param {Options} [options] */
  get: (url, options) => request("GET", url, undefined, options),
  /** @param {string} url @param {object} [body] @param {Options} [options] */
  post: (url, body = {}, options) => request("POST", url, body, options),
  /** @param {string} url @param {object} body @param {Options} [options] */
  put: (url, body, options) => request("PUT", url, body, options),
  /** @param {string} url @param {object} body @param {Options} [options] */
  patch: (url, body, options) => request("PATCH", url, body, options),
  /** @param {string} url @param {Options} [options] */
  delete: (url, options) => request("DELETE", url, undefined, options),
};
