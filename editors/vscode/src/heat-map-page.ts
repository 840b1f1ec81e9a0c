/** The page of a heat map. It runs no script and loads nothing. */

import * as vscode from "vscode";

type Pair = [rows: number, columns: number];

/** The answer to `pto/heatMap`, which docs/debugging.md describes. */
export interface HeatMap {
  name: string;
  type: string;
  summary: string;
  extents: Pair;
  page: Pair;
  corner: Pair;
  rows: { label: string; texts: string[]; standings: string[] }[];
}

export interface Turn {
  row: number;
  column: number;
}

const LEGEND = {
  negative: vscode.l10n.t("below 0"),
  positive: vscode.l10n.t("above 0"),
  wild: vscode.l10n.t("NaN or infinite"),
  padding: vscode.l10n.t("padding"),
  unwritten: vscode.l10n.t("never written"),
  outside: vscode.l10n.t("out of bounds"),
};

// The colours are laid thinly over the editor's own, so that the text is legible in any theme.
const STYLE = `
  body { padding: 0 16px 16px 0; color: var(--vscode-editor-foreground); width: max-content }
  header { position: sticky; left: 0; box-sizing: border-box; width: calc(100vw - 16px); padding-left: 16px; overflow-wrap: anywhere }
  h1 { margin: 12px 0 4px; font-size: 1.1em }
  h1, table { font-family: var(--vscode-editor-font-family) }
  h1 small, th { color: var(--vscode-descriptionForeground); font-weight: normal }
  p { margin: 6px 0; line-height: 1.8 }
  [role=alert] { color: var(--vscode-errorForeground) }
  .legend span { padding: 2px 6px; white-space: nowrap }
  .stale { opacity: 0.4 }
  table { border-spacing: 1px; font-size: 11px; text-align: right; white-space: nowrap }
  td, th { padding: 3px 5px }
  td { min-width: 4ch }
  th { position: sticky; top: 0; left: 0; background: var(--vscode-editor-background) }
  th:first-child { padding-left: 16px }
  .negative { background: rgb(40 130 255 / calc(0.06 + var(--heat, 0.7) * 0.54)) }
  .positive { background: rgb(240 120 0 / calc(0.06 + var(--heat, 0.7) * 0.54)) }
  .wild { background: #c2185b; color: #fff; font-weight: bold }
  .padding { background: rgb(128 128 128 / 0.16); color: var(--vscode-descriptionForeground); font-style: italic }
  .unwritten { background: repeating-linear-gradient(135deg, rgb(150 110 230 / 0.5) 0 2px, transparent 2px 6px) }
  .outside { outline: 1px dashed var(--vscode-errorForeground); outline-offset: -1px; color: var(--vscode-errorForeground) }`;

/** With a `problem`, the last good map is faded. `turn` is the command that shows another part. */
export function heatMapPage(map: HeatMap | undefined, problem: string | undefined, turn: string) {
  const alert = problem ? `<p role="alert">${escaped(problem)}</p>` : "";
  const head = map ? heading(map) + (problem ? "" : links(map, turn)) : "";
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>${STYLE}</style>
</head>
<body><header>${alert}${head}</header>${map ? table(map, problem ? "stale" : "") : ""}</body>
</html>`;
}

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function heading({ name, type, summary }: HeatMap): string {
  const legend = Object.entries(LEGEND).map(
    ([kind, meaning]) => `<span class="${kind}">${meaning}</span>`,
  );
  return `<h1>${escaped(name)} <small>${escaped(type)}</small></h1>
<p>${escaped(summary)}</p><p class="legend">${legend.join(" ")}</p>`;
}

function links({ extents, page, corner }: HeatMap, command: string): string {
  const [row, column] = corner;
  const turns: Record<string, Turn | false> = {
    [vscode.l10n.t("Earlier rows")]: row > 0 && { row: Math.max(row - page[0], 0), column },
    [vscode.l10n.t("Later rows")]: row + page[0] < extents[0] && { row: row + page[0], column },
    [vscode.l10n.t("Earlier columns")]: column > 0 && {
      row,
      column: Math.max(column - page[1], 0),
    },
    [vscode.l10n.t("Later columns")]: column + page[1] < extents[1] && {
      row,
      column: column + page[1],
    },
  };
  const found = Object.entries(turns).flatMap(([title, turn]) =>
    turn
      ? `<a href="command:${command}?${encodeURIComponent(JSON.stringify([turn]))}">${title}</a>`
      : [],
  );
  return found.length ? `<p>${found.join(" · ")}</p>` : "";
}

function table({ rows, corner }: HeatMap, kind: string): string {
  const largest = rows
    .flatMap(({ texts, standings }) => texts.filter((_, at) => standings[at] === "valid"))
    .map((text) => Math.abs(Number(text)))
    .filter(Number.isFinite)
    .reduce((most, each) => Math.max(most, each), Number.MIN_VALUE);
  const columns = rows[0]?.texts.map((_, at) => `<th>${corner[1] + at}</th>`) ?? [];
  const lines = rows.map(({ label, texts, standings }) => {
    const cells = texts.map((text, at) => cell(text, standings[at] ?? "", largest));
    return `<tr><th>${escaped(label)}</th>${cells.join("")}</tr>`;
  });
  return `<table class="${kind}"><tr><th></th>${columns.join("")}</tr>${lines.join("")}</table>`;
}

/** A fraction is cut to four digits, and its tooltip has them all. */
function cell(text: string, standing: string, largest: number): string {
  const number = Number(text);
  const isFraction = Number.isFinite(number) && /[.e]/.test(text);
  const content = `title="${escaped(text)}">${escaped(isFraction ? short(number) : text)}</td>`;
  if (standing !== "valid") return `<td class="${escaped(standing)}" ${content}`;
  if (!Number.isFinite(number)) return `<td class="wild" ${content}`;
  const heat = (Math.abs(number) / largest).toFixed(2);
  return `<td class="${number < 0 ? "negative" : "positive"}" style="--heat:${heat}" ${content}`;
}

function short(number: number): string {
  const size = Math.abs(number);
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e4);
  return isPlain ? `${Number(number.toPrecision(4))}` : number.toExponential(2);
}
