// Line icons on a grid of 24.

const PATHS = {
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.2v.1",
  bar: "M5 20v-8M12 20V4M19 20V9",
  book: "M12 6.5C10 5 7 4.5 4 4.5v13c3 0 6 .5 8 2 2-1.5 5-2 8-2v-13c-3 0-6 .5-8 2zm0 0v13",
  chat: "M4 5h16v11H10l-5 4v-4H4z",
  check: "m5 12.5 4.5 4.5L19 7.5",
  chevron: "m9 6 6 6-6 6",
  clock: "M12 3.5a8.5 8.5 0 1 0 .1 0zM12 7.5V12l3 2",
  close: "M6 6l12 12M18 6 6 18",
  database: "M5 6c0-4 14-4 14 0s-14 4-14 0v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  download: "M12 4v11m-4.5-4L12 15.5l4.5-4.5M5 20h14",
  edit: "m4 20 1-4.5L16 4.5 19.5 8l-11 11zM13.5 7l3.5 3.5",
  flag: "M6 21V4h12l-2.5 4.5L18 13H6",
  gauge: "M5 18a8.5 8.5 0 1 1 14 0M12 14l4-5",
  key: "M8 11a4 4 0 1 0 .1 8.1A4 4 0 0 0 8 11zm3 1 9-8m-3.5 3 2.5 3",
  line: "m3 17 6-7 4 4 8-8",
  link: "M10 14l4-4m-2.5-3 1.5-1.5a4 4 0 0 1 5.5 5.5L17 12.5M7 11.5 5.5 13a4 4 0 0 0 5.5 5.5l1.5-1.5",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6v.1M4.5 12v.1M4.5 18v.1",
  menu: "M4 7h16M4 12h16M4 17h16",
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  out: "M10 4H5v16h5m5-12 4 4-4 4m4-4H9",
  pause: "M9 5v14M15 5v14",
  people: "M9 4.5a3.5 3.5 0 1 0 .1 0zM3 20c0-7 12-7 12 0M16 5a3.5 3.5 0 0 1 0 6m2 4c2 1 3 2.5 3 5",
  pie: "M12 3.5a8.5 8.5 0 1 0 .1 0zM12 3.5V12l7 4.5",
  pin: "M9 4h6l-1 6 3.5 4h-11L10 10zM12 14v6.5",
  play: "M8 5v14l11-7z",
  plus: "M12 5v14M5 12h14",
  queue: "M4 6h16M4 12h11M4 18h6",
  refresh: "M19.5 12a7.5 7.5 0 1 1-2.5-5.6L19.5 9m0-5v5h-5",
  scatter: "M4 4v16h16M9 15v.1M12 10v.1M16 13v.1M18 6v.1",
  search: "M11 4.5a6.5 6.5 0 1 0 .1 0zM16 16l4.5 4.5",
  send: "M12 19V5m-6 6 6-6 6 6",
  shield: "M12 3 5 6v6c0 4.5 3 7.5 7 9 4-1.5 7-4.5 7-9V6z",
  sliders: "M4 8h9m4 0h3M4 16h3m4 0h9M15 6a2 2 0 1 0 .1 0zM9 14a2 2 0 1 0 .1 0z",
  star: "m12 3.5 2.6 5.6 6 .7-4.4 4.2 1.2 6L12 17l-5.4 3 1.2-6-4.4-4.2 6-.7z",
  table: "M4 5h16v14H4zM4 10h16M10 10v9",
  target: "M12 3.5a8.5 8.5 0 1 0 .1 0zM12 8.5a3.5 3.5 0 1 0 .1 0z",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  upload: "M12 16V5M7.5 9 12 4.5 16.5 9M5 20h14",
};

/** @typedef {keyof typeof PATHS} IconName */

const SVG = "http://www.w3.org/2000/svg";

/** @param {IconName} name */
export function icon(name) {
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", "0 0 24 24");
  picture.setAttribute("class", `icon icon-${name}`);
  picture.setAttribute("aria-hidden", "true");
  picture.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return picture;
}
