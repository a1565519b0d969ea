// A run's figures and downloads.
import { actionButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { readRun } from "../core/runs.js";

/** @import { Run } from "../core/types.js" */

const PICTURES = ["image/png", "image/jpeg", "image/svg+xml"];

/** A link may name the gateway's public address, which this page need not be at. @param {string} url */
function onThisOrigin(url) {
  const { pathname, search } = new URL(url, location.href);
  return pathname + search;
}

/** A spreadsheet follows the computer's region, whichever language this page is in. @param {string} url */
function forSpreadsheet(url) {
  const mark = (0.5).toLocaleString(navigator.language).includes(",") ? "comma" : "point";
  return `${url}?spreadsheet=${mark}`;
}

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
  return [
    ["CSV", answer?.csv_url && forSpreadsheet(answer.csv_url)],
    ["Excel", answer?.xlsx_url],
    ["JSON", answer?.json_url],
    ...files,
  ];
}

/**
 * Links expire and a page may stay open for days, so each click asks for a new one.
 * @type {import("./actions.js").Action}
 */
export function downloadButtons(run, { errors }) {
  return linksOf(run).map(([label, url], index) => {
    if (!url) return null;
    const button = actionButton([icon("download"), label], errors, async () => {
      const [, fresh = url] = linksOf(await readRun(run.id, { withRows: false }))[index];
      h("a", { href: onThisOrigin(fresh), download: true }).click();
    });
    if (index === 0) button.title = t("answer.csv");
    return button;
  });
}
