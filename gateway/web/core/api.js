// The gateway's HTTP API.
import { preferences } from "./preferences.js";

/** @import { Notice, Run } from "./types.js" */

const RECONNECT_MS = 1500;

export class ApiError extends Error {
  /** @param {Notice} notice */
  constructor(notice) {
    super(notice.message);
    this.kind = notice.kind;
  }
}

/** @param {unknown} error @param {...string} kinds */
export const isKind = (error, ...kinds) => error instanceof ApiError && kinds.includes(error.kind);

/** @param {unknown} error */
export const isUnauthorized = (error) => isKind(error, "unauthorized");

/**
 * A path whose interpolated parts are escaped.
 * @param {TemplateStringsArray} literals
 * @param {...string} parts
 */
export const path = (literals, ...parts) => String.raw(literals, ...parts.map(encodeURIComponent));

/** @param {string} url @param {RequestInit} options */
async function send(url, options) {
  const headers = { "X-API-Key": encodeURI(preferences.get("key")) };
  const response = await fetch(url, { ...options, headers }).catch((error) => {
    throw new ApiError({ kind: "offline", message: error.message });
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw new ApiError(body?.error ?? { kind: "offline", message: `HTTP ${response.status}` });
}

export const api = {
  /** @param {string} url */
  get: async (url) => (await send(url, {})).json(),
  /** @param {string} url @param {object} [body] */
  post: async (url, body = {}) =>
    (await send(url, { method: "POST", body: JSON.stringify(body) })).json(),
  /** @param {string} url */
  delete: (url) => send(url, { method: "DELETE" }),
};

/**
 * EventSource cannot send a key in a header, so the stream is read here.
 * @param {Response} response
 */
async function* readEvents(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
    const events = (unfinished + piece.value).split("\n\n");
    unfinished = events.pop() ?? "";
    for (const event of events) {
      const parts = /^event: (\w+)\ndata: (.*)$/s.exec(event);
      if (parts) yield { name: parts[1], data: JSON.parse(parts[2]) };
    }
  }
}

/**
 * Resolves to the finished run, or to null once `signal` fires. A run outlives a restart of the
 * gateway or the broker, so a broken stream is opened again.
 * @param {string} id
 * @param {(run: Run) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<Run | null>}
 */
export async function followRun(id, onProgress, signal) {
  while (!signal.aborted) {
    try {
      const response = await send(path`/runs/${id}/events`, { signal });
      for await (const { name, data } of readEvents(response)) {
        if (name === "done") return data;
        if (name === "error") throw new ApiError(data.error);
        onProgress(data);
      }
    } catch (error) {
      if (isKind(error, "not_found", "unauthorized")) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
  return null;
}
