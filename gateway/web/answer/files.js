// A run's figures and downloads.
import { api, path } from "../core/api.js";
import { actionButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { icon } from "../core/icons.js";

/** @import { Run } from "../core/types.js" */

const PICTURES = ["image/png", "image/jpeg", "image/svg+xml"];

/** A link may name the gateway's public address, which this page need not be at. @param {string} url */
const onThisOrigin = (url) => new URL(url, location.href).pathname;

/** @param {Run} run */
export function figures({ artifacts = [] }) {
  return artifacts
    .filter((artifact) => PICTURES.includes(artifact.media_type))
    .map(({ name, url }) =>
      h("img", { class: "figure", src: onThisOrigin(url), alt: t("answer.figure", { name }) }),
    );
}

/** @param {Run} run @returns {[label: string, url: string | undefined][]} */
function linksOf({ answer, artifacts = [] }) {
  /** @type {[string, string][]} */
  const files = artifacts.map(({ name, url }) => [name, url]);
  return [["CSV", answer?.csv_url], ["JSON", answer?.json_url], ...files];
}

/**
 * Links expire and a page may stay open for days, so each click asks for a new one.
 * @param {Run} run
 * @param {HTMLElement} errors
 */
export function downloadButtons(run, errors) {
  return linksOf(run).map(
    ([label, url], index) =>
      url &&
      actionButton([icon("download"), label], errors, async () => {
        const [, fresh = url] = linksOf(await api.get(path`/runs/${run.id}?limit=0`))[index];
        h("a", { href: onThisOrigin(fresh), download: true }).click();
      }),
  );
}
