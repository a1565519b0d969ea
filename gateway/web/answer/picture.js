// A chart as a PNG file, with the words that it needs once it has left the page.
import { saveFile } from "../core/dom.js";

const MARGIN = 24;
const LINE_HEIGHT = 24;

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} width */
function wrapped(pen, text, width) {
  const lines = [""];
  for (const word of text.split(/\s+/)) {
    const longer = `${lines.at(-1)} ${word}`.trim();
    if (pen.measureText(longer).width <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines.filter(Boolean);
}

/**
 * @param {HTMLElement} charts Holds the canvases.
 * @param {string[]} paragraphs To stand above them.
 * @param {string} name
 */
export async function savePicture(charts, paragraphs, name) {
  const panels = [...charts.querySelectorAll("canvas")];
  const style = getComputedStyle(charts.closest(".card") ?? document.body);
  const sheet = document.createElement("canvas");
  const pen = /** @type {CanvasRenderingContext2D} */ (sheet.getContext("2d"));
  const font = `600 16px ${style.fontFamily}`;
  const width = panels[0].clientWidth;
  pen.font = font;
  const lines = paragraphs.flatMap((text) => wrapped(pen, text, width));
  let top = MARGIN + lines.length * LINE_HEIGHT;
  const height = panels.reduce((sum, panel) => sum + panel.clientHeight + MARGIN / 2, top);
  const scale = panels[0].width / width;
  sheet.width = (width + 2 * MARGIN) * scale;
  sheet.height = (height + MARGIN) * scale;

  pen.scale(scale, scale);
  pen.fillStyle = style.backgroundColor;
  pen.fillRect(0, 0, width + 2 * MARGIN, height + MARGIN);
  pen.fillStyle = style.color;
  pen.font = font;
  pen.textBaseline = "top";
  lines.forEach((line, index) => pen.fillText(line, MARGIN, MARGIN + index * LINE_HEIGHT, width));
  for (const panel of panels) {
    pen.drawImage(panel, MARGIN, top + MARGIN / 2, width, panel.clientHeight);
    top += panel.clientHeight + MARGIN / 2;
  }
  const picture = await new Promise((resolve) => sheet.toBlob(resolve));
  saveFile(picture, name);
}
