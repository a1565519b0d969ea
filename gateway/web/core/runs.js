// Starting a run exactly once, and following it to its end.
import { api, isKind, isUnanswered, open, path, pause, READ_LIMIT_MS } from "./api.js";
import { drafts } from "./drafts.js";

/** @import { Options } from "./api.js" */
/** @import { Run } from "./types.js" */

const RECONNECT_MS = 1500;
/** After this much silence, the run is asked for directly. */
const SILENCE_MS = 3000;
const CHECK_LIMIT_MS = 5000;
const UNANSWERED = "unanswered";
/** After this long the same request is a new one, which an old answer must not stand for. */
const RESEND_MS = 600_000;
/** A larger answer is read a page at a time. */
const ROWS_HELD = "10000";

/**
 * @param {string} id
 * @param {{ withRows?: boolean } & Options} [options]
 * @returns {Promise<Run>}
 */
export const readRun = (id, { withRows = true, ...options } = {}) =>
  api.get(path`/runs/${id}?limit=${withRows ? ROWS_HELD : "0"}`, options);

/** crypto.randomUUID is absent from a page that came over plain HTTP. */
export const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * When the reply is lost, the same request keeps its idempotency key, so that sending it again
 * finds the run and does not pay for a second.
 * @param {object} request
 * @param {string} [url]
 * @returns {Promise<Run>}
 */
export async function startRun(request, url = "/runs") {
  const text = JSON.stringify([url, request]);
  const earlier = drafts.get(UNANSWERED);
  const isResent = earlier?.text === text && Date.now() - earlier.time < RESEND_MS;
  const { key, time } = isResent ? earlier : { key: randomKey(), time: Date.now() };
  drafts.set(UNANSWERED, { text, key, time });
  try {
    const options = { limitMs: READ_LIMIT_MS, isHarmless: true };
    const run = await api.post(url, { ...request, idempotency_key: key }, options);
    drafts.forget(UNANSWERED);
    return run;
  } catch (error) {
    if (!isUnanswered(error)) drafts.forget(UNANSWERED);
    throw error;
  }
}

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
 * A run outlives a restart of the gateway or the broker, so a broken stream is opened again.
 * @param {string} id
 * @param {(run: Run) => void} onRun
 * @param {AbortSignal} signal
 */
async function listen(id, onRun, signal) {
  while (!signal.aborted) {
    try {
      const response = await open(path`/runs/${id}/events?limit=${ROWS_HELD}`, { signal });
      for await (const { name, data } of readEvents(response)) if (name !== "error") onRun(data);
    } catch {
      // The silence that follows makes followRun ask, and report what it finds.
    }
    await pause(RECONNECT_MS);
  }
}

/**
 * Resolves to the finished run, or to null once `signal` fires. A frozen server and a slow model
 * give the same silent stream, so silence is checked. `onTrouble` gets the reason while askq does
 * not answer, and `onProgress` is called again once it does. An answer's rows may come only once.
 * @param {string} id
 * @param {{ onProgress: (run: Run) => void, onTrouble: (error: unknown) => void }} watcher
 * @param {AbortSignal} signal
 * @returns {Promise<Run | null>}
 */
export function followRun(id, { onProgress, onTrouble }, signal) {
  const ended = new AbortController();
  const until = AbortSignal.any([signal, ended.signal]);
  let silence = 0;
  let news = 0;
  let hasRows = false;
  return new Promise((resolve, reject) => {
    /** @param {Run} run */
    function onRun(run) {
      if (until.aborted) return;
      news++;
      hasRows ||= Boolean(run.answer?.rows);
      awaitSilence();
      if (run.finished_at) resolve(run);
      else onProgress(run);
    }

    function awaitSilence() {
      clearTimeout(silence);
      silence = setTimeout(check, SILENCE_MS);
    }

    async function check() {
      const before = news;
      if (until.aborted) return;
      try {
        const brief = { signal: until, limitMs: CHECK_LIMIT_MS, withRows: false };
        let run = await readRun(id, brief);
        if (run.answer && !hasRows) run = await readRun(id, { signal: until });
        if (news === before) onRun(run);
      } catch (error) {
        if (isKind(error, "not_found", "unauthorized")) reject(error);
        else if (news === before && !until.aborted) onTrouble(error);
        awaitSilence();
      }
    }

    signal.addEventListener("abort", () => resolve(null), { signal: ended.signal });
    awaitSilence();
    listen(id, onRun, until);
  }).finally(() => ended.abort());
}
